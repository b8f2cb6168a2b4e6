//===- Gnu.h - Command lines that were written for GCC --------------------===//
//
// clang understands most of what gcc does, and flang little of what gfortran does. The translation
// of a line gives a correct program the same meaning, or else the line is refused.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_GNU_H
#define EBB_DRIVER_LAUNCHER_GNU_H

#include "driver/launcher/Toolchain.h"

namespace ebb::launcher {

struct Translation {
  Arguments Words;
  /// One for each option that is left out at some loss.
  Arguments Warnings;
};

/// Takes expanded arguments.
Translation translateFromGnu(const Arguments &Args, Language Lang, const Toolchain &Tools);

/// Options that go before the user's, so that a line which GCC takes draws no error from LLVM.
Arguments gnuLeniency(Language Lang, const Invocation &Steps);

} // namespace ebb::launcher

#endif
