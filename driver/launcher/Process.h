//===- Process.h - Running the compiler -----------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_PROCESS_H
#define EBB_DRIVER_LAUNCHER_PROCESS_H

#include "driver/launcher/Command.h"

#include <optional>

namespace ebb::launcher {

/// The file that a shell would run for this name, or else the name.
std::string findProgram(const std::string &Name);

/// Runs the command in silence. If it fails, returns it and what it printed.
std::optional<std::string> failureOf(const Command &Cmd);

/// Runs the command, and ends the launcher as it ends.
[[noreturn]] void execute(const Command &Cmd);

} // namespace ebb::launcher

#endif
