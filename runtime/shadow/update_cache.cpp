// Shared adjoints that a loop reaches with no known range. A lock for each update would cost more
// than the update, so a thread sums its updates in a small cache of its own, and takes one lock for
// each line that it writes back.
//
// Generated code finds the lines itself (core/adjoint/UpdateCache.h). It writes all of them back
// before it returns to the runtime, or calls anything there that may wait for another thread. So
// the cache is empty wherever threads meet.
#include "runtime/abi/update_cache.h"

#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/per_thread.h"
#include "runtime/tape/sweep.h"
#include "runtime/threads/adjoint_lock.h"

#include <algorithm>
#include <cstring>

__thread ebb::abi::UpdateCache __ebb_updates;

namespace ebb::runtime {
namespace {

using abi::UpdateCache;

class Lines {
public:
  /// The place of a real's sum, in a line that it may have to take from another.
  char *claim(const char *primal, int channel) {
    const auto mirror = reinterpret_cast<uint64_t>(planeAt(channel).of(primal));
    const uint64_t within = mirror % UpdateCache::LineBytes, tag = mirror - within;
    const uint64_t slot = UpdateCache::slotOf(tag);
    if (!tags[slot])
      inUse[__ebb_updates.used++] = slot;
    else if (tags[slot] != tag)
      writeBack(slot);
    tags[slot] = tag;
    // The write-back holds a lock, which keeps its cache misses from overlapping any other work.
    for (uint64_t at = tag; at < tag + UpdateCache::LineBytes; at += 64)
      __builtin_prefetch(reinterpret_cast<const void *>(at), /*writes=*/1, /*locality=*/2);
    origins[slot] = {primal - within, channel};
    __ebb_updates.tags = tags;
    __ebb_updates.lines = lines[0];
    return lines[slot] + within;
  }

  void flush() {
    for (uint16_t slot : std::span(inUse, std::exchange(__ebb_updates.used, 0))) {
      writeBack(slot);
      tags[slot] = 0;
    }
  }

  /// Drops the sums for a range of the mirror.
  void clear(Range mirror) {
    auto clearIn = [&](size_t slot) {
      const auto tag = static_cast<intptr_t>(tags[slot]);
      const intptr_t begin = std::max(mirror.begin, tag),
                     end = std::min(mirror.end, tag + LineBytes);
      if (begin < end)
        std::memset(lines[slot] + (begin - tag), 0, end - begin);
    };
    if (std::cmp_greater(mirror.size() / LineBytes, __ebb_updates.used))
      std::ranges::for_each(std::span(inUse, __ebb_updates.used), clearIn);
    else
      for (intptr_t tag = mirror.begin & -LineBytes; tag < mirror.end; tag += LineBytes)
        clearIn(UpdateCache::slotOf(tag));
  }

private:
  static constexpr intptr_t LineBytes = UpdateCache::LineBytes;
  static constexpr size_t Slots = size_t{1} << UpdateCache::SlotBits;

  void writeBack(size_t slot) {
    const auto [primal, channel] = origins[slot];
    addAdjoints(planeAt(channel), primal, lines[slot], UpdateCache::LineBytes);
    std::memset(lines[slot], 0, UpdateCache::LineBytes);
  }

  alignas(64) char lines[Slots][UpdateCache::LineBytes] = {};
  uint64_t tags[Slots] = {};
  std::pair<const char *, int> origins[Slots];
  uint16_t inUse[Slots] = {};
};

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_add_missed(const char *primal, int channel, double adjoint) {
  const Plane plane = planeAt(channel);
  const auto single = static_cast<float>(adjoint);
  const void *real =
      plane.realSize == sizeof single ? static_cast<const void *>(&single) : &adjoint;
  // Which sums a line holds when it is evicted depends on addresses, and those vary between runs.
  if (reproducible())
    addAdjoints(plane, primal, real, plane.realSize);
  else
    std::memcpy(perThread<Lines>().claim(primal, channel), real, plane.realSize);
}

void __ebb_flush_updates() { perThread<Lines>().flush(); }

void __ebb_clear(const void *memory, size_t bytes) {
  if (bytes == 0)
    return;
  if (__ebb_updates.used != 0)
    for (Plane plane : mirror().planes)
      perThread<Lines>().clear(rangeOf(plane.of(memory, bytes), bytes));
  clearDerivatives(memory, bytes);
}
