//===- Mpich.cpp - Which MPI a command links ------------------------------===//

#include "driver/launcher/Mpich.h"

#include "driver/launcher/Process.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace fs = std::filesystem;

namespace ebb::launcher {
namespace {

/// MPICH's wrappers are scripts that let a variable such as MPICH_CC name the compiler. Nothing
/// else tells them from Open MPI's: both go by the same names, and `-show` may print just -lmpi.
bool isMpichWrapper(const std::string &Name) {
  std::ifstream Script(findProgram(Name));
  for (std::string Line; std::getline(Script, Line);)
    if (Line.find("$MPICH_") != std::string::npos)
      return true;
  return false;
}

bool isMpichLibrary(const std::string &Arg) {
  return Arg.starts_with("-lmpich") || fs::path(Arg).filename().string().starts_with("libmpich");
}

} // namespace

void adaptToMpich(Toolchain &Tools, const std::string &CompilerName, const Arguments &Args) {
  Compiler Kind = identifyCompiler(CompilerName);
  bool Wrapped = Kind.IsMpiWrapper && isMpichWrapper(CompilerName);
  if (!Wrapped && std::ranges::none_of(expandResponseFiles(Args), isMpichLibrary))
    return;
  if (Wrapped && Kind.Lang == Language::Fortran)
    throw UsageError("MPICH's '" + CompilerName +
                     "' adds options that only gfortran knows; include mpif.h, and use `ebb fc` "
                     "with the -I and -l options that `" +
                     CompilerName + " -show` prints");
  if (EBB_DEFAULT_MPI_IS_MPICH)
    return;
  bool Swapped = false;
  for (fs::path Archive : Arguments(Tools.RuntimeArchives)) {
    fs::path Twin = Archive.parent_path() / "mpich" / Archive.filename();
    if (fs::exists(Twin)) {
      std::ranges::replace(Tools.RuntimeArchives, Archive.string(), Twin.string());
      Swapped = true;
    }
  }
  if (!Swapped)
    throw UsageError("ebb was built without MPICH; install libmpich-dev and build ebb again");
}

} // namespace ebb::launcher
