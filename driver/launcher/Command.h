//===- Command.h - The command that the launcher runs ---------------------===//
//
// The user's compiler gives way to LLVM's of the same language. An MPI wrapper stays, and is told
// through its environment which compiler to call. The user's arguments keep their order: ebb's
// defaults go before them, and what ebb cannot do without goes after them, where it wins.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_COMMAND_H
#define EBB_DRIVER_LAUNCHER_COMMAND_H

#include "driver/launcher/Toolchain.h"

#include <utility>

namespace ebb::launcher {

struct Command {
  std::vector<std::pair<std::string, std::string>> Environment = {};
  Arguments Words;
  bool ReadsFortran = false;
  /// For the user, before the command runs.
  Arguments Warnings = {};

  /// The command as one would type it into a shell.
  std::string str() const;
};

/// The command that does with ebb what `CompilerName Args...` does without.
Command rewrite(const std::string &CompilerName, const Arguments &Args, const Toolchain &Tools);

/// Shell commands that make plain MPI wrappers, given CFLAGS and LDFLAGS, do what `rewrite` does.
std::string settings(const Toolchain &Tools);

} // namespace ebb::launcher

#endif
