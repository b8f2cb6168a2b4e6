#include "mpi/runtime/scratch.h"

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
  size_t size = std::bit_ceil(bytes + 1);
  if (auto node = pool.idle.extract(size))
    return {node.mapped(), size};
  char *data = pool.all.emplace_back(new char[size]).get();
  ensureMirrored(data, size);
  return {data, size};
}

/// Two threads' uses of one address could overlap in the reverse sweep.
void Scratch::release() {
  if (!context().concurrent || sweep() != Sweep::Taping)
    request().extension<Scratches>().idle.emplace(size, data);
}

} // namespace ebb::runtime::mpi
