//===- Main.cpp - The launcher, a prefix to any compile or link line ------===//
//
// The compiler's output and exit status are the user's.
//
//===----------------------------------------------------------------------===//

#include "driver/launcher/Doctor.h"
#include "driver/launcher/Handlers.h"
#include "driver/launcher/Mpich.h"
#include "driver/launcher/Process.h"
#include "driver/launcher/SharedLibraries.h"
#include "runtime/abi/settings.h"

#include <cstdio>
#include <cstdlib>

using namespace ebb::launcher;

namespace {

constexpr const char *Help = R"(Usage: ebb [--show] [ccache] COMPILER [ARGUMENT...]
       ebb doctor | settings

Compiles and links a program that asks ebb for derivatives. Put `ebb` in front of
each compile line and of the link line:

  ebb mpicc -O2 -fopenmp -c solver.c
  ebb mpicc -O2 -fopenmp solver.o -o solver

Compilers:
  cc, c++, fc              LLVM's clang, clang++ and flang; gcc, g++ and gfortran
                           are other names for them
  mpicc, mpicxx, mpifort   your MPI's wrappers, calling those compilers

Where a build needs one word, write ebb-cc, ebb-mpicc, ebb-mpifort and so on.

Commands:
  doctor      build and run small gradients, and say what is left to install
  settings    print the variables with which plain mpicc needs no launcher

Options:
  --show      print the command instead of running it
  --version   print the versions of ebb and LLVM
  --help      print this text
)";

void printHelp() {
  std::fputs(Help, stdout);
  for (auto [Stage, When] :
       {std::pair(ebb::abi::Stage::Build, "linked"), {ebb::abi::Stage::Run, "run"}}) {
    std::printf("\nEnvironment, when a program is %s:\n", When);
    for (const ebb::abi::Setting &Row : ebb::abi::AllSettings)
      if (Row.stage == Stage)
        std::printf("  %s\n      %s\n", Row.name, Row.help);
  }
}

/// For a one-word compiler such as "bin/ebb-mpicc", the compiler that it puts the launcher before.
std::optional<std::string> compilerWithin(const std::string &Path) {
  constexpr std::string_view Prefix = "ebb-";
  std::string Name = Path.substr(Path.rfind('/') + 1);
  if (!Name.starts_with(Prefix) || programName(Name) == "ebb")
    return std::nullopt;
  return Name.substr(Prefix.size());
}

void compile(Arguments Line, bool Show) {
  Toolchain Tools = findToolchain();
  // A build may put further launchers before the compiler, this one among them.
  for (; !Line.empty(); Line.erase(Line.begin())) {
    if (programName(Line.front()) == "ccache")
      Tools.Cache = Line.front();
    else if (programName(Line.front()) != "ebb")
      break;
  }
  if (Line.empty())
    throw UsageError("no compiler named; try `ebb cc file.c`, or see `ebb --help`");

  std::string CompilerName = compilerWithin(Line.front()).value_or(Line.front());
  Arguments Args(Line.begin() + 1, Line.end());
  adaptToMpich(Tools, CompilerName, Args);
  Command Cmd = rewrite(CompilerName, Args, Tools);
  addHandlers(Cmd, Args, Tools);
  describeSharedLibraries(Cmd, CompilerName, Args);
  for (const std::string &Warning : Cmd.Warnings)
    std::fprintf(stderr, "ebb: warning: %s\n", Warning.c_str());
  if (Show)
    std::puts(Cmd.str().c_str());
  else
    execute(Cmd);
}

void printSettings() {
  Toolchain Tools = findToolchain();
  adaptToMpich(Tools, "mpicc", {});
  std::fputs(settings(Tools).c_str(), stdout);
}

int run(const Arguments &Args) {
  bool Show = !Args.empty() && Args.front() == "--show";
  Arguments Rest(Args.begin() + Show, Args.end());
  std::string First = Rest.empty() ? "" : Rest.front();
  if ((First == "doctor" || First == "settings") && Args.size() > 1)
    throw UsageError("`ebb " + First + "` takes no option or argument");

  if (First == "doctor")
    return examine(findToolchain()) ? EXIT_SUCCESS : EXIT_FAILURE;
  if (First == "settings")
    printSettings();
  else if (First == "--help" || First == "-h")
    printHelp();
  else if (First == "--version")
    std::puts("ebb " EBB_VERSION " (LLVM " EBB_LLVM_VERSION ")");
  else if (First.starts_with('-'))
    throw UsageError("unknown option '" + First +
                     "'; the compiler's options go after its name, see `ebb --help`");
  else
    compile(Rest, Show);
  return EXIT_SUCCESS;
}

} // namespace

int main(int Argc, char **Argv) {
  try {
    return run(Arguments(compilerWithin(Argv[0]) ? Argv : Argv + 1, Argv + Argc));
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "ebb: error: %s\n", Error.what());
    return EXIT_FAILURE;
  }
}
