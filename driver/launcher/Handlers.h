//===- Handlers.h - The handlers of the libraries that a command links ----===//

#ifndef EBB_DRIVER_LAUNCHER_HANDLERS_H
#define EBB_DRIVER_LAUNCHER_HANDLERS_H

#include "driver/launcher/Command.h"

namespace ebb::launcher {

/// Adds the object NAME.ebb.o for each library NAME of a link, if there is one beside the library,
/// in a folder of -L, or among ebb's own handlers. See docs/guide/handlers.md.
void addHandlers(Command &Cmd, const Arguments &Args, const Toolchain &Tools);

} // namespace ebb::launcher

#endif
