//===- Invocation.cpp - What a compiler's command line asks for -----------===//

#include "driver/launcher/Invocation.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <initializer_list>
#include <string_view>

namespace ebb::launcher {
namespace {

using Names = std::initializer_list<std::string_view>;

struct CompilerFamily {
  Compiler Kind;
  Names Spellings;
};

const CompilerFamily Families[] = {
    {{Language::C, false}, {"cc", "gcc", "clang"}},
    {{Language::Cxx, false}, {"c++", "g++", "clang++"}},
    {{Language::Fortran, false}, {"fc", "f77", "f95", "gfortran", "flang", "flang-new"}},
    {{Language::C, true}, {"mpicc"}},
    {{Language::Cxx, true}, {"mpicxx", "mpic++", "mpiCC"}},
    {{Language::Fortran, true}, {"mpifort", "mpif77", "mpif90"}},
};

const Names StopBeforeCompiling = {"-E", "-M", "-MM", "-fsyntax-only"};
const Names StopBeforeLinking = {"-c", "-S"};

// clang-format off
const Names TakeNextArgument = {
    "-o", "-x", "-I", "-D", "-U", "-L", "-J", "-B", "-T", "-u", "-z", "-e", "-MF", "-MT", "-MQ",
    "-MJ", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot",
    "-module-dir", "-target", "--param", "-mllvm", "-Xclang", "-Xflang", "-Xlinker", "-Xassembler",
    "-Xpreprocessor", "-fintrinsic-modules-path"};
const Names FortranExtensions = {".f", ".for", ".ftn", ".f90", ".f95", ".f03", ".f08",
                                 ".F", ".FOR", ".FTN", ".F90", ".F95", ".F03", ".F08"};
// clang-format on
const Names CExtensions = {".c", ".cc", ".cpp", ".cxx", ".C"};

bool isOneOf(std::string_view Name, Names Set) { return std::ranges::find(Set, Name) != Set.end(); }

enum class Input { Source, IR, Machine };

std::string_view extensionOf(std::string_view Path) {
  return Path.substr(std::min(Path.rfind('.'), Path.size()));
}

Input kindOf(std::string_view Path) {
  std::string_view Extension = extensionOf(Path);
  if (isOneOf(Extension, {".ll", ".bc"}))
    return Input::IR;
  if (isOneOf(Extension, {".o", ".a", ".so", ".s"}) || Path.find(".so.") != std::string_view::npos)
    return Input::Machine;
  return Input::Source;
}

/// Splits at white space, but not inside quotes or after a backslash.
Arguments splitWords(std::istream &In) {
  Arguments Words(1);
  char Quote = 0;
  for (char C; In.get(C);) {
    if (C == '\\' && In.get(C))
      Words.back() += C;
    else if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? 0 : C;
    else if (Quote || !std::isspace(static_cast<unsigned char>(C)))
      Words.back() += C;
    else
      Words.emplace_back();
  }
  std::erase(Words, "");
  return Words;
}

void expandInto(Arguments &Expanded, const Arguments &Args, int Depth) {
  constexpr int MaxDepth = 16;
  for (const std::string &Arg : Args) {
    if (!Arg.starts_with('@')) {
      Expanded.push_back(Arg);
      continue;
    }
    std::ifstream File(Arg.substr(1));
    if (!File)
      throw UsageError("cannot read the response file '" + Arg.substr(1) + "'");
    if (Depth == MaxDepth)
      throw UsageError("the response file '" + Arg.substr(1) + "' includes itself");
    expandInto(Expanded, splitWords(File), Depth + 1);
  }
}

} // namespace

std::string programName(const std::string &Path) {
  std::string Name = Path.substr(Path.rfind('/') + 1);
  Name = Name.substr(0, Name.find('.'));
  constexpr std::string_view EndOfTarget = "-gnu-";
  if (size_t At = Name.find(EndOfTarget); At != std::string::npos && Name.starts_with("x86_64-"))
    Name.erase(0, At + EndOfTarget.size());
  size_t Last = Name.find_last_not_of("0123456789");
  return Last != std::string::npos && Name[Last] == '-' ? Name.substr(0, Last) : Name;
}

bool takesNextArgument(const std::string &Option) { return isOneOf(Option, TakeNextArgument); }

Arguments expandResponseFiles(const Arguments &Args) {
  Arguments Expanded;
  expandInto(Expanded, Args, /*Depth=*/0);
  return Expanded;
}

Compiler identifyCompiler(const std::string &Name) {
  for (const CompilerFamily &Family : Families)
    if (isOneOf(programName(Name), Family.Spellings))
      return Family.Kind;
  throw UsageError("'" + Name +
                   "' is not a compiler that ebb knows; start the command with cc, c++, fc, "
                   "mpicc, mpicxx or mpifort, or see `ebb --help`");
}

Invocation classify(const Arguments &Args) {
  Invocation Result;
  bool HasInputs = false, HasCode = false, MayCompile = true, MayLink = true;
  bool NamesLanguage = false;
  for (size_t I = 0; I < Args.size(); ++I) {
    const std::string &Arg = Args[I];
    NamesLanguage |= Arg.starts_with("-x");
    if (takesNextArgument(Arg)) {
      if (++I == Args.size())
        throw UsageError("'" + Arg + "' needs an argument");
      continue;
    }
    bool IsFile = Arg == "-" || !Arg.starts_with('-');
    HasInputs |= IsFile || Arg.starts_with("-l");
    MayCompile &= !isOneOf(Arg, StopBeforeCompiling);
    MayLink &= !isOneOf(Arg, StopBeforeLinking);
    HasCode |= IsFile && kindOf(Arg) != Input::Machine;
    Result.ReadsSources |= IsFile && kindOf(Arg) == Input::Source;
    if (IsFile && !NamesLanguage) {
      Result.NamesFortranFile |= isOneOf(extensionOf(Arg), FortranExtensions);
      Result.NamesCFile |= isOneOf(extensionOf(Arg), CExtensions);
    }
    Result.MakesSharedLibrary |= Arg == "-shared";
    Result.HasOptimisationLevel |= Arg.starts_with("-O");
  }
  Result.Compiles = HasCode && MayCompile;
  Result.Links = HasInputs && MayCompile && MayLink;
  return Result;
}

} // namespace ebb::launcher
