#include "libraries/runtime/files/peers.h"

namespace ebb::runtime::files {
namespace {

constinit struct Nobody final : Peers {
} nobody;
constinit Peers *installed = &nobody;

} // namespace

Peers &peers() { return *installed; }
void setPeers(Peers &others) { installed = &others; }

} // namespace ebb::runtime::files
