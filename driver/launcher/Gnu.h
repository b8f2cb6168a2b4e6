//===- Gnu.h - Command lines that were written for GCC --------------------===//
//
// clang understands nearly all that gcc does, and flang little of what gfortran does. An option is
// dropped only if a correct program means the same without it. The compiler reports the others.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_GNU_H
#define EBB_DRIVER_LAUNCHER_GNU_H

#include "driver/launcher/Invocation.h"

namespace ebb::launcher {

Arguments translateFromGnu(Arguments Args, Language Lang);

} // namespace ebb::launcher

#endif
