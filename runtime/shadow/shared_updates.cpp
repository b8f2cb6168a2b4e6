#include "runtime/shared_updates.h"

#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/mirror.h"
#include "runtime/per_thread.h"
#include "runtime/settings.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <cstring>

namespace ebb::runtime {
namespace {

/// A thread's private buffers, one after the other in memory that is all zero while idle.
class Buffers {
public:
  Buffers() = default;
  Buffers(const Buffers &) = delete;
  ~Buffers() {
    if (memory)
      unmapTable(memory, BufferBudget);
  }

  /// Memory for the mirror of a range, aligned like it. Null if the budget has no room for it.
  char *open(Range range) {
    constexpr intptr_t Alignment = 64;
    intptr_t start = used + ((range.begin - used) & (Alignment - 1));
    if (!memory || range.size() > BufferBudget - start)
      return nullptr;
    used = start + range.size();
    return static_cast<char *>(memory) + start;
  }
  /// A nest closes all its buffers before the next opens any.
  void closeAll() { used = 0; }

private:
  void *memory = mapTable(BufferBudget);
  intptr_t used = 0;
};

/// Whether the nest at this place in the code gets a range to itself without waiting. A sum rounds
/// differently in a buffer, so in the reproducible mode timing must not decide that.
bool claimsAtOnce(Range range, const void *nest) {
  // A shorter buffer stays in the first-level cache, and costs less than a claim.
  constexpr intptr_t ShortestClaim = 16 << 10;
  static constinit thread_local Backoff byNest[1021];
  return range.size() >= ShortestClaim && !reproducible() &&
         tryClaim(range, byNest[reinterpret_cast<uintptr_t>(nest) % std::size(byNest)]);
}

void awaitTurn() {
  if (beforeSharedUpdate)
    beforeSharedUpdate();
}

} // namespace

constinit thread_local void (*beforeSharedUpdate)();

bool reproducible() {
  static const bool asked = Settings::fromEnvironment().reproducible.value_or(false);
  return asked;
}

void lockAdjoints(const void *primal, size_t bytes) {
  if (!context().concurrent)
    return;
  awaitTurn();
  lockRange(rangeOf(primal, bytes));
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_lock_adjoint(const void *primal) { lockAdjoints(primal, 1); }

void __ebb_unlock_adjoint(const void *primal) {
  if (context().concurrent)
    unlockRange(reinterpret_cast<intptr_t>(primal));
}

intptr_t __ebb_open_updates(intptr_t begin, intptr_t end, int channel) {
  Range range = {begin, end};
  if (context().concurrent && begin < end && !claimsAtOnce(range, __builtin_return_address(0))) {
    if (char *buffer = perThread<Buffers>().open(range))
      return reinterpret_cast<intptr_t>(buffer) - begin;
    awaitTurn();
    claim(range);
  }
  return planeAt(channel).offset;
}

void __ebb_close_updates(intptr_t begin, intptr_t end, int channel, intptr_t offset) {
  releaseClaims();
  if (offset == planeAt(channel).offset)
    return;
  constexpr intptr_t Stretch = 4 * LockedBytes;
  for (intptr_t at = begin; at < end; at += Stretch) {
    auto *sums = reinterpret_cast<char *>(at + offset);
    size_t bytes = std::min(Stretch, end - at);
    // A hull may reach where the nest did not, and there may be no mirror there.
    if (sums[0] == 0 && std::memcmp(sums, sums + 1, bytes - 1) == 0)
      continue;
    addAdjoints(planeAt(channel), reinterpret_cast<void *>(at), sums, bytes);
    std::memset(sums, 0, bytes);
  }
  perThread<Buffers>().closeAll();
}
