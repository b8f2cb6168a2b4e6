//===- GnuOptions.h - What becomes of each of GCC's options ---------------===//

#ifndef EBB_DRIVER_LAUNCHER_GNUOPTIONS_H
#define EBB_DRIVER_LAUNCHER_GNUOPTIONS_H

#include "driver/launcher/Invocation.h"

#include <optional>

namespace ebb::launcher {

enum class Action {
  /// The text is the words that mean the same to LLVM. There are none if a correct program means
  /// the same without the option.
  Translate,
  /// The option only watches the program, and LLVM cannot. The text says what the user loses.
  Warn,
  /// The option changes the meaning, and LLVM cannot. The text is the cause and the way out.
  Refuse
};

struct Treatment {
  Action What;
  Arguments Words = {};
  std::string Text = {};
};

/// Among the words of a translation, these stand for files of the toolchain.
constexpr const char *FlangRuntimeWord = "<flang-runtime>", *ZeroLocalsWord = "<zero-locals>";

/// Nothing for an option that goes to the compiler as it is. A value that follows as a word of its
/// own must be joined to the option, as in "-xf77".
std::optional<Treatment> treatmentOf(const std::string &Option, Language Lang);

/// Whether this is an option of GNU ld's that lld lacks, and that changes no link which succeeds.
bool isNeedlessInLld(const std::string &Option);

} // namespace ebb::launcher

#endif
