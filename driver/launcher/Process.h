//===- Process.h - Running the compiler -----------------------------------===//

#ifndef EBB_DRIVER_LAUNCHER_PROCESS_H
#define EBB_DRIVER_LAUNCHER_PROCESS_H

#include "driver/launcher/Command.h"

namespace ebb::launcher {

/// Runs the command, and ends the launcher as it ends.
[[noreturn]] void execute(const Command &Cmd);

} // namespace ebb::launcher

#endif
