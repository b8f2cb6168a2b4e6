//===- Command.cpp - The command that the launcher runs -------------------===//

#include "driver/launcher/Command.h"

#include "driver/launcher/Gnu.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace ebb::launcher {
namespace {

struct FrontEnd {
  const char *Program;
  const char *WrapperSuffix; ///< As in OMPI_CC and MPICH_CC.
};

FrontEnd frontEnd(Language Lang) {
  switch (Lang) {
  case Language::C:
    return {"clang", "CC"};
  case Language::Cxx:
    return {"clang++", "CXX"};
  case Language::Fortran:
    return {"flang-new", "FC"};
  }
  __builtin_unreachable();
}

std::string compilerPath(Language Lang, const Toolchain &Tools) {
  return Tools.LLVMBinDir + "/" + frontEnd(Lang).Program;
}

/// Each of GCC's compilers takes all languages, whereas clang and flang take only their own.
Language languageFor(const Invocation &Steps, Language Named) {
  bool IsFortran = Named == Language::Fortran;
  if (!(IsFortran ? Steps.NamesCFile : Steps.NamesFortranFile))
    return Named;
  if (Steps.Links || (Steps.NamesCFile && Steps.NamesFortranFile))
    throw UsageError(std::string("this line needs both clang and flang; compile its ") +
                     (IsFortran ? "C and C++" : "Fortran") + " files first, with -c");
  return IsFortran ? Language::C : Language::Fortran;
}

void append(Arguments &To, const Arguments &More) { To.insert(To.end(), More.begin(), More.end()); }

/// Points the wrappers of either MPI at a compiler.
void redirectWrapper(Command &Cmd, Language Lang, const std::string &Compiler) {
  for (std::string Prefix : {"OMPI_", "MPICH_"})
    Cmd.Environment.emplace_back(Prefix + frontEnd(Lang).WrapperSuffix, Compiler);
}

/// What goes to the linker itself. The program refers to the runtime only once the plugin has run,
/// and lld then takes from the archives and shared libraries whatever has become needed.
Arguments linkerArguments(const Invocation &Steps, const Toolchain &Tools) {
  Arguments Args = {"--load-pass-plugin=" + Tools.Plugin};
  // Vectorisation has been held back until now. Code compiled at -O0 stays as it is at any level.
  if (!Steps.HasOptimisationLevel)
    Args.push_back("--lto-O3");
  Args.push_back("--start-group");
  append(Args, Tools.RuntimeArchives);
  append(Args, {"--end-group", "--push-state", "--as-needed", "-lstdc++", "-lm", "--pop-state"});
  return Args;
}

Arguments defaults(const Invocation &Steps, const Toolchain &Tools) {
  Arguments Args;
  if (Steps.ReadsSources)
    Args.push_back("-I" + Tools.IncludeDir);
  if (Steps.Compiles)
    Args.push_back(Steps.MakesSharedLibrary ? "-fPIC" : "-fPIE");
  return Args;
}

Arguments overrides(const Invocation &Steps, const Toolchain &Tools) {
  Arguments Args;
  if (Steps.Compiles || Steps.Links)
    Args.push_back("-flto=full");
  if (Steps.Compiles)
    Args.push_back("-fpass-plugin=" + Tools.Plugin);
  if (!Steps.Links)
    return Args;
  Args.push_back("-fuse-ld=lld");
  for (const std::string &Arg : linkerArguments(Steps, Tools)) {
    if (Arg.find(',') != std::string::npos)
      throw UsageError("cannot pass '" + Arg + "' to the linker; move ebb to a path with no comma");
    Args.push_back("-Wl," + Arg);
  }
  return Args;
}

std::string join(const Arguments &Words) {
  std::string Line;
  for (const std::string &Word : Words)
    Line += (Line.empty() ? "" : " ") + Word;
  return Line;
}

std::string quoteForShell(const std::string &Word) {
  auto IsPlain = [](unsigned char C) {
    return std::isalnum(C) || std::string_view("+,-./:=@_%").find(C) != std::string_view::npos;
  };
  if (!Word.empty() && std::ranges::all_of(Word, IsPlain))
    return Word;
  std::string Quoted = "'";
  for (char C : Word)
    Quoted += C == '\'' ? "'\\''" : std::string(1, C);
  return Quoted + "'";
}

} // namespace

std::string Command::str() const {
  Arguments Quoted;
  for (const auto &[Name, Value] : Environment)
    Quoted.push_back(Name + "=" + quoteForShell(Value));
  for (const std::string &Word : Words)
    Quoted.push_back(quoteForShell(Word));
  return join(Quoted);
}

Command rewrite(const std::string &CompilerName, const Arguments &Args, const Toolchain &Tools) {
  Compiler Kind = identifyCompiler(CompilerName);
  Arguments Expanded = expandResponseFiles(Args);
  Invocation Steps = classify(Expanded);
  Language Lang = languageFor(Steps, Kind.Lang);
  Translation Translated = translateFromGnu(Expanded, Lang, Tools);

  Command Result;
  Result.Warnings = Translated.Warnings;
  Result.ReadsFortran = Lang == Language::Fortran && Steps.ReadsSources;
  if (!Tools.Cache.empty()) {
    Result.Words.push_back(Tools.Cache);
    // An object depends on the passes, of which the command names only the loader.
    Result.Environment.emplace_back("CCACHE_EXTRAFILES", Tools.CacheKeyFiles);
  }
  Result.Words.push_back(compilerPath(Lang, Tools));
  if (Kind.IsMpiWrapper) {
    redirectWrapper(Result, Kind.Lang, join(Result.Words));
    Result.Words = {CompilerName};
  }
  append(Result.Words, gnuLeniency(Lang, Steps));
  append(Result.Words, defaults(Steps, Tools));
  // Response files stay as they are where they can, since the line may be too long without them.
  append(Result.Words, Translated.Words == Expanded ? Args : Translated.Words);
  append(Result.Words, overrides(Steps, Tools));
  return Result;
}

std::string settings(const Toolchain &Tools) {
  auto FlagsFor = [&](const Invocation &Steps) {
    Arguments Flags = defaults(Steps, Tools);
    append(Flags, overrides(Steps, Tools));
    return join(Flags);
  };
  Command All;
  for (Language Lang : {Language::C, Language::Cxx, Language::Fortran})
    redirectWrapper(All, Lang, compilerPath(Lang, Tools));
  // Code that suits a shared library suits a program too.
  Invocation Compile = {.ReadsSources = true, .Compiles = true, .MakesSharedLibrary = true};
  for (const char *Name : {"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS"})
    All.Environment.emplace_back(Name, FlagsFor(Compile));
  All.Environment.emplace_back("LDFLAGS", FlagsFor({.Links = true}));

  std::string Lines;
  for (const auto &[Name, Value] : All.Environment)
    Lines += "export " + Name + "=" + quoteForShell(Value) + "\n";
  return Lines;
}

} // namespace ebb::launcher
