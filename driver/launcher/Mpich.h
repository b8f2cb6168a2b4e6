//===- Mpich.h - Which MPI a command links --------------------------------===//
//
// Open MPI's handles are pointers and MPICH's are integers, so ebb's MPI runtime is built for each.
// The archives in lib/ebb serve the system's default MPI. Where that is Open MPI, lib/ebb/mpich has
// those that take their place for MPICH.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_MPICH_H
#define EBB_DRIVER_LAUNCHER_MPICH_H

#include "driver/launcher/Toolchain.h"

namespace ebb::launcher {

/// Swaps the archives if the compiler is MPICH's wrapper, or the arguments name MPICH's library.
void adaptToMpich(Toolchain &Tools, const std::string &CompilerName, const Arguments &Args);

} // namespace ebb::launcher

#endif
