//===- Command.cpp - The command that the launcher runs -------------------===//

#include "driver/launcher/Command.h"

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

void append(Arguments &To, const Arguments &More) { To.insert(To.end(), More.begin(), More.end()); }

/// Options of gfortran's that flang rejects, and that a correct program does not need from it.
bool isNeedlessInFlang(const std::string &Option) {
  static constexpr std::string_view Prefixes[] = {"-ffree-line-length-",
                                                  "-fallow-argument-mismatch",
                                                  "-fno-range-check",
                                                  "-frecursive",
                                                  "-funroll-loops",
                                                  "-fbacktrace",
                                                  "-std="};
  return std::ranges::any_of(Prefixes, [&](std::string_view P) { return Option.starts_with(P); });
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
  std::string Line;
  for (const auto &[Name, Value] : Environment)
    Line += Name + "=" + quoteForShell(Value) + " ";
  for (const std::string &Word : Words)
    Line += quoteForShell(Word) + " ";
  Line.pop_back();
  return Line;
}

Command rewrite(const std::string &CompilerName, const Arguments &Args, const Toolchain &Tools) {
  Compiler Kind = identifyCompiler(CompilerName);
  Invocation Steps = classify(Args);
  FrontEnd Front = frontEnd(Kind.Lang);
  std::string Program = Tools.LLVMBinDir + "/" + Front.Program;

  Command Result;
  Result.Words = {Kind.IsMpiWrapper ? CompilerName : Program};
  Result.ReadsFortran = Kind.Lang == Language::Fortran && Steps.ReadsSources;
  if (Kind.IsMpiWrapper)
    for (std::string Prefix : {"OMPI_", "MPICH_"})
      Result.Environment.emplace_back(Prefix + Front.WrapperSuffix, Program);
  append(Result.Words, defaults(Steps, Tools));
  append(Result.Words, Args);
  if (Kind.Lang == Language::Fortran)
    std::erase_if(Result.Words, isNeedlessInFlang);
  append(Result.Words, overrides(Steps, Tools));
  return Result;
}

} // namespace ebb::launcher
