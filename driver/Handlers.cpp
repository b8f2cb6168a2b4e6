//===- Handlers.cpp - The call handlers that the plugin ships -------------===//

#include "driver/Handlers.h"

#include "libraries/Heap.h"
#include "omp/OpenMP.h"

namespace ebb {

std::vector<std::unique_ptr<CallHandler>> createHandlers() {
  std::vector<std::unique_ptr<CallHandler>> Handlers;
  Handlers.push_back(createOpenMPHandler());
  Handlers.push_back(createHeapHandler());
  return Handlers;
}

} // namespace ebb
