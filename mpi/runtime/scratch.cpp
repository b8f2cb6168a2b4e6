// The pool behind Scratch.
#include "mpi/runtime/session.h"

#include "runtime/replay/state.h"
#include "runtime/shadow/mirror.h"
#include "runtime/tape/sweep.h"

#include <bit>
#include <map>

namespace ebb::runtime::mpi {
namespace {

struct Scratches : Extension {
  std::vector<std::unique_ptr<char[]>> all;
  std::multimap<size_t, char *> idle;
};

} // namespace

Scratch Scratch::take(size_t bytes) {
  auto &pool = request().extension<Scratches>();
  const size_t size = std::bit_ceil(bytes + 1);
  auto idle = pool.idle.extract(size);
  char *data = idle ? idle.mapped() : pool.all.emplace_back(new char[size]).get();
  if (!idle)
    ensureMirrored(data, size);
  // Each use fills it anew, so a replay needs nothing of what it has held.
  if (State *state = State::find())
    state->exempt(rangeOf(data, size));
  return {data, size};
}

/// Two threads' uses of one address could overlap in the reverse sweep.
void Scratch::release() {
  if (!context().concurrent || sweep() != Sweep::Taping)
    request().extension<Scratches>().idle.emplace(size, data);
}

} // namespace ebb::runtime::mpi
