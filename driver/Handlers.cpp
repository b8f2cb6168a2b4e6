//===- Handlers.cpp - The call handlers that the plugin ships -------------===//

#include "driver/Handlers.h"

#include "checkpoint/pass/Checkpoint.h"
#include "driver/Requests.h"
#include "fortran/pass/FortranHandler.h"
#include "libraries/pass/Handlers.h"
#include "libraries/pass/LinkedHandlers.h"
#include "libraries/pass/UserRules.h"
#include "mpi/pass/MPIHandler.h"
#include "omp/pass/OpenMP.h"

namespace ebb {

std::vector<std::unique_ptr<CallHandler>> createHandlers() {
  std::vector<std::unique_ptr<CallHandler>> Handlers;
  Handlers.push_back(createSanitizerHandler());
  Handlers.push_back(createStrictFloatHandler());
  Handlers.push_back(createUserRulesHandler());
  Handlers.push_back(createLinkedHandlers());
  Handlers.push_back(createCheckpointHandler());
  Handlers.push_back(createOpenMPHandler());
  Handlers.push_back(createThreadsHandler());
  Handlers.push_back(createMPIHandler());
  Handlers.push_back(createFortranHandler());
  Handlers.push_back(createHeapHandler());
  Handlers.push_back(createStandardLibraryHandler());
  Handlers.push_back(createKokkosHandler());
  Handlers.push_back(createX86Handler());
  Handlers.push_back(createRequestHandler());
  Handlers.push_back(createBlasHandler());
  Handlers.push_back(createFftwHandler());
  return Handlers;
}

} // namespace ebb
