//===- Doctor.h - `ebb doctor` --------------------------------------------===//
//
// Each feature is examined by use: a small gradient is built as a user's would be, and run. A
// feature whose programs are not installed is absent, which is a fault only if ebb needs it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_DOCTOR_H
#define EBB_DRIVER_LAUNCHER_DOCTOR_H

#include "driver/launcher/Toolchain.h"

namespace ebb::launcher {

/// Prints a line for each feature, with what to install. Returns whether there is no fault.
bool examine(const Toolchain &Tools);

} // namespace ebb::launcher

#endif
