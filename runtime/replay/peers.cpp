#include "runtime/replay/peers.h"

#include "runtime/support/error.h"

// A library may have started MPI, in a program that never names it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int PMPI_Initialized(int *);

namespace ebb::runtime {

bool Network::isAlone() {
  int running = 0;
  if (PMPI_Initialized)
    PMPI_Initialized(&running);
  return !running;
}

std::vector<uint64_t> Network::gather(std::span<const uint64_t> own) {
  if (!isAlone())
    fail(
        "a sparse Jacobian numbers its columns through all ranks, but only a library has used MPI, "
        "so ebb cannot reach them. Call MPI_Comm_rank in a file that is compiled with ebb.");
  return {own.begin(), own.end()};
}

static constinit Network none;
static constinit Network *installed = &none;

void setNetwork(Network &network) { installed = &network; }
Network &network() { return *installed; }

} // namespace ebb::runtime
