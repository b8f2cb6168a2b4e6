//===- Handlers.cpp - The call handlers that the plugin ships -------------===//

#include "driver/Handlers.h"

namespace ebb {

std::vector<std::unique_ptr<CallHandler>> createHandlers() {
  std::vector<std::unique_ptr<CallHandler>> Handlers;
  return Handlers;
}

} // namespace ebb
