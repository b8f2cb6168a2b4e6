//===- Handlers.h - The call handlers that the plugin ships ---------------===//

#ifndef EBB_DRIVER_HANDLERS_H
#define EBB_DRIVER_HANDLERS_H

#include "core/CallHandler.h"

#include <memory>
#include <vector>

namespace ebb {

/// A fresh set, in the order in which they are asked.
std::vector<std::unique_ptr<CallHandler>> createHandlers();

} // namespace ebb

#endif
