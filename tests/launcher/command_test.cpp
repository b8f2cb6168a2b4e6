#include "driver/launcher/Command.h"
#include "driver/launcher/Gnu.h"

#include <fstream>
#include <gmock/gmock.h>
#include <iterator>
#include <sstream>

using namespace ebb::launcher;
using namespace testing;

namespace {

const Toolchain Tools{"/llvm", "/inc", "/lib/p.so",    {"/lib/libebb.a", "/lib/libebb-mpi.a"},
                      "",      "",     "/lib/zero.so", {"/llvm/rt.a"}};
const std::string CompileFlags = "-flto=full -fpass-plugin=/lib/p.so";
const std::string LoadPlugin = "-Wl,--load-pass-plugin=/lib/p.so";

Arguments words(const std::string &Compiler, const Arguments &Args) {
  return rewrite(Compiler, Args, Tools).Words;
}

/// The command, without the options that only quieten clang.
std::string line(const std::string &Compiler, const Arguments &Args) {
  Command Cmd = rewrite(Compiler, Args, Tools);
  std::erase_if(Cmd.Words, [](const std::string &Word) {
    return Word.starts_with("-Wno-") || Word == "-Qunused-arguments";
  });
  return Cmd.str();
}

Arguments split(const std::string &Line) {
  std::istringstream In(Line);
  return {std::istream_iterator<std::string>(In), {}};
}

Translation forFlang(const std::string &Line) {
  return translateFromGnu(split(Line), Language::Fortran, Tools);
}

Translation forClang(const std::string &Line) {
  return translateFromGnu(split(Line), Language::C, Tools);
}

auto becomes(const std::string &Line) {
  return FieldsAre(ElementsAreArray(split(Line)), IsEmpty());
}

auto isRefusedWith(const std::string &Text) { return ThrowsMessage<UsageError>(HasSubstr(Text)); }

std::string responseFile(const std::string &Name, const std::string &Text) {
  std::ofstream(Name) << Text;
  return "@" + Name;
}

TEST(Launcher, CompilesToBitcodeWithThePlugin) {
  EXPECT_EQ(line("cc", {"-O2", "-c", "a.c", "-o", "a.o"}),
            "/llvm/clang -I/inc -fPIE -O2 -c a.c -o a.o " + CompileFlags);
}

TEST(Launcher, LinksThePluginAndAllOfTheRuntime) {
  EXPECT_EQ(line("c++", {"-O2", "a.o", "libb.a", "libc.so.6"}),
            "/llvm/clang++ -O2 a.o libb.a libc.so.6 -flto=full -fuse-ld=lld " + LoadPlugin +
                " -Wl,--start-group -Wl,/lib/libebb.a -Wl,/lib/libebb-mpi.a -Wl,--end-group"
                " -Wl,--push-state -Wl,--as-needed -Wl,-lstdc++ -Wl,-lm -Wl,--pop-state");
}

TEST(Launcher, CompilesAndLinksInOneLine) {
  EXPECT_THAT(words("cc", {"a.c"}),
              IsSupersetOf<std::string>({"-fpass-plugin=/lib/p.so", LoadPlugin}));
  EXPECT_THAT(words("cc", {"-x", "c", "-"}), Contains("-fpass-plugin=/lib/p.so"));
  EXPECT_THAT(words("cc", {"-L", ".", "-lmain"}), Contains(LoadPlugin));
}

TEST(Launcher, OptimisesALinkThatNamesNoLevel) {
  EXPECT_THAT(words("cc", {"a.o"}), Contains("-Wl,--lto-O3"));
  EXPECT_THAT(words("cc", {"-O0", "a.o"}), Not(Contains("-Wl,--lto-O3")));
  EXPECT_THAT(words("cc", {"-Xlinker", "-O1", "a.o"}), Contains("-Wl,--lto-O3"));
  EXPECT_THAT(words("cc", {"a.c"}), Not(Contains(StartsWith("-O"))));
}

TEST(Launcher, GivesThePreprocessorOnlyTheHeaders) {
  for (std::string Option : {"-E", "-M", "-MM", "-fsyntax-only"})
    EXPECT_EQ(line("cc", {Option, "a.c"}), "/llvm/clang -I/inc " + Option + " a.c");
  EXPECT_THAT(line("cc", {"-MD", "-MF", "a.d", "-c", "a.c"}), EndsWith(CompileFlags));
}

TEST(Launcher, LeavesQuestionsToTheCompilerAlone) {
  EXPECT_EQ(line("cc", {"--version"}), "/llvm/clang --version");
  EXPECT_EQ(line("cc", {"-v", "-I", "folder"}), "/llvm/clang -v -I folder");
}

TEST(Launcher, OverridesOtherKindsOfLinkTimeOptimisation) {
  EXPECT_THAT(line("cc", {"-flto=thin", "-fuse-ld=gold", "a.o"}),
              HasSubstr("clang -fuse-ld=gold a.o -flto=full -fuse-ld=lld"));
}

TEST(Launcher, CompilesASharedLibraryAsOne) {
  EXPECT_THAT(words("cc", {"-shared", "a.c"}), AllOf(Contains("-fPIC"), Not(Contains("-fPIE"))));
  EXPECT_THAT(line("cc", {"-fPIC", "-c", "a.c"}), HasSubstr("-fPIE -fPIC"));
}

TEST(Launcher, KnowsCompilersByTheirUsualNames) {
  EXPECT_EQ(words("/usr/bin/gcc-12", {})[0], "/llvm/clang");
  EXPECT_EQ(words("clang++-19", {})[0], "/llvm/clang++");
  EXPECT_EQ(words("x86_64-linux-gnu-g++-12", {})[0], "/llvm/clang++");
  EXPECT_EQ(words("g++", {})[0], "/llvm/clang++");
  EXPECT_EQ(words("f77", {})[0], "/llvm/flang-new");
  EXPECT_EQ(words("flang-new-19", {})[0], "/llvm/flang-new");
}

TEST(Launcher, PointsMpiWrappersAtLLVM) {
  EXPECT_EQ(line("/opt/mpi-4.1/mpicc.openmpi", {}),
            "OMPI_CC=/llvm/clang MPICH_CC=/llvm/clang /opt/mpi-4.1/mpicc.openmpi");
  EXPECT_EQ(line("mpic++", {}), "OMPI_CXX=/llvm/clang++ MPICH_CXX=/llvm/clang++ mpic++");
  EXPECT_EQ(line("mpif90", {}), "OMPI_FC=/llvm/flang-new MPICH_FC=/llvm/flang-new mpif90");
}

TEST(Launcher, DropsWhatACorrectProgramDoesNotNeed) {
  EXPECT_THAT(forFlang("-ffree-line-length-none -std=f2008 -Wall -Werror -g -fno-inline "
                       "-ffile-prefix-map=/a=. -fstack-protector-strong -MF a.d"),
              becomes("-g"));
  EXPECT_THAT(forClang("-std=c11 -ftree-vectorizer-verbose=2 --param a=1 -fno-ipa-sra -Wall "
                       "-no-pie -fno-pie -ffat-lto-objects -funroll-loops"),
              becomes("-std=c11 -Wall -funroll-loops"));
}

TEST(Launcher, KeepsWhatChangesTheMeaning) {
  std::string Fortran = "-fdefault-real-8 -fno-automatic -fconvert=swap -fno-underscoring "
                        "-ffixed-line-length-132 -fbackslash -fopenmp -Wl,-z,now";
  EXPECT_THAT(forFlang(Fortran), becomes(Fortran));
  std::string C = "-fwrapv -fno-strict-aliasing -fcommon -funsigned-char -fpack-struct "
                  "-Xclang -fdump-record-layouts";
  EXPECT_THAT(forClang(C), becomes(C));
}

TEST(Launcher, TranslatesWhatLLVMSpellsOtherwise) {
  EXPECT_THAT(forClang("-O5 -mcpu=native"), becomes("-O3 -mtune=native"));
  EXPECT_THAT(forClang("a.o -lgfortran"), becomes("a.o /llvm/rt.a -lgfortran"));
  EXPECT_THAT(forFlang("-Og -ggdb3 -isystem inc -Wp,-DA=1 -s -Xlinker -Map=m -z now"),
              becomes("-O1 -g -Iinc -DA=1 -Wl,-s -Wl,-Map=m -Wl,-z,now"));
  EXPECT_THAT(
      forFlang("-mavx2 -mno-fma"),
      becomes("-Xflang -target-feature -Xflang +avx2 -Xflang -target-feature -Xflang -fma"));
  EXPECT_THAT(forFlang("-finit-real=zero -finit-integer=0"), becomes("-fpass-plugin=/lib/zero.so"));
  EXPECT_THAT(forClang("-Wl,--hash-size=9,-z,now -Wl,--add-needed -Xlinker --add-needed"),
              becomes("-Wl,-z,now"));
}

TEST(Launcher, ActsOnTheOptionsThatGccWould) {
  EXPECT_THAT(forFlang("-fopenmp -fno-openmp -fno-sign-zero -fsign-zero"), becomes(""));
  EXPECT_THAT(forFlang("-fno-automatic -fautomatic -fno-openmp -fopenmp"), becomes("-fopenmp"));
  EXPECT_THAT(forClang("-Ofast -O2"), becomes("-O2"));
  EXPECT_THAT(forClang("-fno-finite-math-only -O2 -Ofast"),
              becomes("-O3 -ffast-math -fno-finite-math-only"));
}

TEST(Launcher, WarnsOfEachLostCheck) {
  EXPECT_THAT(forFlang("-fcheck=all -g -ffpe-trap=zero"),
              FieldsAre(ElementsAre("-g"), ElementsAre(HasSubstr("without '-fcheck=all'"),
                                                       HasSubstr("without '-ffpe-trap=zero'"))));
}

TEST(Launcher, RefusesAMeaningThatLLVMLacks) {
  for (std::string Option : {"-freal-4-real-8", "-finit-integer=1", "-frecord-marker=8", "-ff2c",
                             "-fno-align-commons", "-fno-sign-zero", "-fd-lines-as-code", "-m32"})
    EXPECT_THAT([&] { forFlang(Option); }, isRefusedWith("cannot build with '" + Option + "'"));
  EXPECT_THAT([] { forClang("-funsigned-bitfields"); }, isRefusedWith("declare those fields"));
}

TEST(Launcher, CompilesEachFileInItsOwnLanguage) {
  EXPECT_EQ(words("gfortran", {"-c", "timer.c"})[0], "/llvm/clang");
  EXPECT_EQ(words("gcc", {"-c", "a.F90"})[0], "/llvm/flang-new");
  EXPECT_EQ(words("gcc", {"-E", "-x", "c", "a.F90"})[0], "/llvm/clang");
  EXPECT_THAT(line("mpif90", {"-c", "timer.c"}), StartsWith("OMPI_FC=/llvm/clang "));
  EXPECT_THAT([] { words("gfortran", {"a.f", "b.c"}); }, isRefusedWith("C and C++ files first"));
}

TEST(Launcher, TranslatesWithinResponseFiles) {
  EXPECT_EQ(line("fc", {responseFile("fortran.rsp", "-fno-math-errno -pipe -g")}),
            "/llvm/flang-new -g");
}

TEST(Launcher, LinksOneOpenMPRuntime) {
  for (std::string Gomp : {"-lgomp", "/usr/lib/gcc/x86_64-linux-gnu/12/libgomp.so"})
    EXPECT_THAT(line("gcc", {"a.o", Gomp}), StartsWith("/llvm/clang a.o -fopenmp -flto"));
}

TEST(Launcher, CompilesIRWithoutHeaders) {
  for (std::string File : {"a.ll", "a.bc"})
    EXPECT_EQ(line("cc", {"-c", File}), "/llvm/clang -fPIE -c " + File + " " + CompileFlags);
  EXPECT_EQ(line("cc", {"-c", "a.s"}), "/llvm/clang -c a.s");
}

TEST(Launcher, PutsTheCacheBeforeTheRealCompiler) {
  Toolchain Cached = Tools;
  Cached.Cache = "ccache";
  Cached.CacheKeyFiles = "/lib/passes.so";
  EXPECT_EQ(rewrite("cc", {}, Cached).str(), "CCACHE_EXTRAFILES=/lib/passes.so ccache /llvm/clang");
  EXPECT_THAT(rewrite("mpicc", {}, Cached).str(), EndsWith("MPICH_CC='ccache /llvm/clang' mpicc"));
}

TEST(Launcher, PrintsSettingsForPlainWrappers) {
  EXPECT_THAT(settings(Tools),
              AllOf(HasSubstr("export OMPI_CXX=/llvm/clang++\n"),
                    HasSubstr("export CFLAGS='-I/inc -fPIC " + CompileFlags + "'\n"),
                    HasSubstr("export LDFLAGS='-flto=full -fuse-ld=lld " + LoadPlugin)));
}

TEST(Launcher, ReadsResponseFiles) {
  std::string Inner = responseFile("inner.rsp", "'my file.c'\n\"-c\"");
  std::string Outer = responseFile("outer.rsp", "-o a\\ -E " + Inner);
  EXPECT_EQ(line("cc", {Outer}), "/llvm/clang -I/inc -fPIE @outer.rsp " + CompileFlags);
}

TEST(Launcher, ShowsCommandsThatAShellReadsBack) {
  EXPECT_EQ(line("cc", {"-DA='x y'", "-D", ""}), R"(/llvm/clang '-DA='\''x y'\''' -D '')");
}

TEST(Launcher, RefusesWhatCannotWork) {
  EXPECT_THAT([] { words("nvcc", {}); }, isRefusedWith("'nvcc' is not a compiler that ebb knows"));
  EXPECT_THAT([] { words("cc", {"a.c", "-o"}); }, isRefusedWith("'-o' needs an argument"));
  EXPECT_THAT([] { words("cc", {"-static", "a.o"}); }, isRefusedWith("dynamically linked"));
  EXPECT_THAT([] { words("cc", {"-r", "a.o"}); }, isRefusedWith("collect the objects with `ar`"));
  EXPECT_THAT([] { words("cc", {"@missing.rsp"}); }, isRefusedWith("cannot read the response"));
  EXPECT_THAT([] { words("cc", {responseFile("loop.rsp", "@loop.rsp")}); },
              isRefusedWith("includes itself"));
  EXPECT_THAT([] { rewrite("cc", {"a.o"}, {"/llvm", "/inc", "/a,b/p.so", {}}); },
              isRefusedWith("a path with no comma"));
}

} // namespace
