//===- Doctor.cpp - `ebb doctor` ------------------------------------------===//

#include "driver/launcher/Doctor.h"

#include "driver/launcher/Mpich.h"
#include "driver/launcher/Process.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace fs = std::filesystem;

namespace ebb::launcher {
namespace {

constexpr const char *CProgram = R"(#include <ebb/ebb.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
static double x[2] = {3, 4}, dx[2];
static double f(void *context) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 0; i < 2; ++i)
    sum += x[i] * x[i];
#ifdef WITH_MPI
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
  return sum;
}
int main(void) {
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
#endif
  ebb_var input = ebb_wrt(x, dx, 2);
  ebb_gradient(f, NULL, &input, 1);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return !(dx[0] == 6 && dx[1] == 8);
}
)";

constexpr const char *FortranProgram = R"(use ebb
real(8), save :: x(2) = [3, 4], dx(2) = 0, cost
cost = ebb_gradient(f, [ebb_wrt(x, dx)])
if (any(dx /= [6, 8])) error stop
contains
real(8) function f()
  f = x(1)**2 + x(2)**2
end function
end
)";

struct Feature {
  std::string Name;
  bool Required;
  /// Programs and files that must exist, and Debian's packages that bring them.
  Arguments Needs;
  std::string Packages;
  std::string Compiler;
  Arguments Flags = {};
};

std::vector<Feature> features(const Toolchain &Tools) {
  const std::string Bin = Tools.LLVMBinDir, Version = EBB_LLVM_MAJOR;
  // clang-format off
  return {
      {"C and C++", true, {Bin + "/clang", Bin + "/clang++", Bin + "/ld.lld"},
       "clang-" + Version + " lld-" + Version + " g++", "cc"},
      {"OpenMP", false, {Bin + "/../lib/libomp.so"}, "libomp-" + Version + "-dev", "cc",
       {"-fopenmp"}},
      {"MPI", false, {"mpicc", "mpirun"}, "libopenmpi-dev openmpi-bin", "mpicc", {"-DWITH_MPI"}},
      {"Fortran", false, {Bin + "/flang-new"},
       "flang-" + Version + " libflang-" + Version + "-dev", "fc"}};
  // clang-format on
}

class ScratchFolder {
public:
  ScratchFolder() : Path(fs::temp_directory_path() / "ebb-doctor-XXXXXX") {
    if (!mkdtemp(Path.data()))
      throw UsageError("cannot make " + Path + ": " + std::strerror(errno) +
                       "; set TMPDIR to a folder that you may write to");
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    std::error_code Ignored;
    fs::remove_all(Path, Ignored);
  }

  std::string operator/(const std::string &Name) const { return Path + "/" + Name; }

private:
  std::string Path;
};

/// What went wrong in building and running the feature's gradient, if anything did.
std::optional<std::string> tryOut(const Feature &F, Toolchain Tools) {
  ScratchFolder Folder;
  bool Fortran = identifyCompiler(F.Compiler).Lang == Language::Fortran;
  std::string Source = Folder / (Fortran ? "gradient.f90" : "gradient.c");
  std::ofstream(Source) << (Fortran ? FortranProgram : CProgram);

  Arguments Args = F.Flags;
  Args.insert(Args.end(), {"-O1", Source, "-o", Folder / "gradient"});
  try {
    adaptToMpich(Tools, F.Compiler, Args);
  } catch (const UsageError &Error) {
    return std::string(Error.what()) + "\n";
  }
  if (std::optional<std::string> Fault = failureOf(rewrite(F.Compiler, Args, Tools)))
    return Fault;
  return failureOf({.Words = {Folder / "gradient"}});
}

bool examine(const Feature &F, const Toolchain &Tools) {
  std::cout << F.Name << ": " << std::flush;
  for (const std::string &Need : F.Needs)
    if (!fs::exists(findProgram(Need))) {
      std::cout << "absent, for there is no " << Need << ". On Debian: apt-get install "
                << F.Packages << "\n";
      return !F.Required;
    }
  std::optional<std::string> Fault = tryOut(F, Tools);
  if (Fault)
    std::cout << "BROKEN. On Debian it needs " << F.Packages << ".\n" << *Fault;
  else
    std::cout << "works\n";
  return !Fault;
}

} // namespace

bool examine(const Toolchain &Tools) {
  bool Sound = true;
  for (const Feature &F : features(Tools)) {
    bool Passed = examine(F, Tools);
    Sound &= Passed;
    if (!Passed && F.Required)
      break;
  }
  std::cout << (Sound ? "ebb: ready\n" : "ebb: not ready; mend the above, and try again\n");
  return Sound;
}

} // namespace ebb::launcher
