//===- Main.cpp - The launcher, a prefix to any compile or link line ------===//
//
// The launcher finds the rest of ebb relative to its own file, so a build or install tree can be
// moved. The compiler's output and exit status are the user's.
//
//===----------------------------------------------------------------------===//

#include "driver/launcher/Mpich.h"
#include "driver/launcher/Process.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

using namespace ebb::launcher;
namespace fs = std::filesystem;

namespace {

constexpr const char *Help = R"(Usage: ebb [--show] COMPILER [ARGUMENT...]

Compiles and links a program that asks ebb for derivatives. Put `ebb` in front of
each compile line and of the link line:

  ebb mpicc -O2 -fopenmp -c solver.c
  ebb mpicc -O2 -fopenmp solver.o -o solver

Compilers:
  cc, c++, fc              LLVM's clang, clang++ and flang; gcc, g++ and gfortran
                           are other names for them
  mpicc, mpicxx, mpifort   your MPI's wrappers, calling those compilers

Options:
  --show      print the command instead of running it
  --version   print the versions of ebb and LLVM
  --help      print this text

Environment:
  EBB_ANALYSES=off   build the same derivatives with every analysis off
)";

Toolchain findToolchain() {
  fs::path Root = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  fs::path LibDir = Root / "lib" / "ebb";
  Toolchain Tools{EBB_LLVM_BIN_DIR, Root / "include", LibDir / "ebb-plugin.so", {}};
  if (!fs::exists(Tools.Plugin))
    throw UsageError("cannot find " + Tools.Plugin +
                     "; keep the launcher in the bin/ beside ebb's lib/ and include/, and make a "
                     "symbolic link to it if you want it elsewhere");
  for (const fs::path &File : fs::directory_iterator(LibDir))
    if (File.filename().string().starts_with("libebb") && File.extension() == ".a")
      Tools.RuntimeArchives.push_back(File);
  std::ranges::sort(Tools.RuntimeArchives);
  return Tools;
}

void run(const Arguments &Args) {
  bool Show = false;
  auto Arg = Args.begin();
  for (; Arg != Args.end() && Arg->starts_with('-'); ++Arg) {
    if (*Arg == "--help" || *Arg == "-h") {
      std::fputs(Help, stdout);
      return;
    }
    if (*Arg == "--version") {
      std::puts("ebb " EBB_VERSION " (LLVM " EBB_LLVM_VERSION ")");
      return;
    }
    if (*Arg != "--show")
      throw UsageError("unknown option '" + *Arg +
                       "'; the compiler's options go after its name, see `ebb --help`");
    Show = true;
  }
  if (Arg == Args.end())
    throw UsageError("no compiler named; try `ebb cc file.c`, or see `ebb --help`");

  Arguments CompilerArgs(Arg + 1, Args.end());
  Toolchain Tools = findToolchain();
  adaptToMpich(Tools, *Arg, CompilerArgs);
  Command Cmd = rewrite(*Arg, CompilerArgs, Tools);
  if (Show)
    std::puts(Cmd.str().c_str());
  else
    execute(Cmd);
}

} // namespace

int main(int Argc, char **Argv) {
  try {
    run(Arguments(Argv + 1, Argv + Argc));
  } catch (const std::exception &Error) {
    std::fprintf(stderr, "ebb: error: %s\n", Error.what());
    return EXIT_FAILURE;
  }
}
