#include "runtime/replay/peers.h"

namespace ebb::runtime {

static constinit Network none;
static constinit Network *installed = &none;

void setNetwork(Network &network) { installed = &network; }
Network &network() { return *installed; }

} // namespace ebb::runtime
