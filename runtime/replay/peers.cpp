#include "runtime/replay/peers.h"

namespace ebb::runtime {
namespace {

class NoNetwork final : public Network {
public:
  std::unique_ptr<LoopPeers> watchLoop() override { return std::make_unique<LoopPeers>(); }
  int rank() override { return 0; }
};

constinit NoNetwork noNetwork;
constinit Network *installed = &noNetwork;

} // namespace

void setNetwork(Network &network) { installed = &network; }
Network &network() { return *installed; }

} // namespace ebb::runtime
