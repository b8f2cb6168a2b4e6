#include "runtime/shadow/shared_updates.h"

#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/support/per_thread.h"
#include "runtime/tape/sweep.h"
#include "runtime/threads/adjoint_lock.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace ebb::runtime {
namespace {

/// Groups of one loop that have the same range share a buffer, which the last of them closes.
struct Opened {
  Range range;
  int channel;
  intptr_t offset;
  int users = 1;
};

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
  /// The same, but a range beyond the budget gets pages of its own.
  char *insistOn(Range range) {
    if (char *buffer = open(range))
      return buffer;
    auto *pages = static_cast<char *>(mapTable(range.size() + Page));
    if (!pages)
      fail("there is no memory for a thread's adjoints of %td bytes. Use fewer threads.",
           range.size());
    return pages + range.begin % Page;
  }
  /// A loop closes all its buffers before the next opens any.
  void close(char *buffer, Range range) {
    if (!rangeOf(memory, BufferBudget).contains(rangeOf(buffer, range.size())))
      unmapTable(buffer - range.begin % Page, range.size() + Page);
    used = 0;
  }

  std::vector<Opened> opened;

private:
  void *memory = mapTable(BufferBudget);
  intptr_t used = 0;
};

/// Whether the loop at this place in the code gets a range to itself without waiting. A sum rounds
/// differently in a buffer, so in the reproducible mode timing must not decide that.
bool locksAtOnce(Range range, const void *loop) {
  // A shorter buffer stays in the first-level cache, and costs less than a range lock.
  constexpr intptr_t ShortestRange = 16 << 10;
  static constinit thread_local Backoff byLoop[1021];
  return range.size() >= ShortestRange && !reproducible() &&
         tryRangeLock(range, byLoop[reinterpret_cast<uintptr_t>(loop) % std::size(byLoop)]);
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

intptr_t __ebb_lock_updates(intptr_t begin, intptr_t end, int channel) {
  if (context().concurrent && begin < end) {
    awaitTurn();
    acquireRangeLock({begin, end});
  }
  return planeAt(channel).offset;
}

intptr_t __ebb_open_updates(intptr_t begin, intptr_t end, int channel) {
  Range range = {begin, end};
  if (!context().concurrent || begin >= end)
    return planeAt(channel).offset;
  for (Opened &earlier : perThread<Buffers>().opened)
    if (earlier.range == range && earlier.channel == channel) {
      ++earlier.users;
      return earlier.offset;
    }
  if (locksAtOnce(range, __builtin_return_address(0)))
    return planeAt(channel).offset;
  char *buffer = perThread<Buffers>().open(range);
  if (!buffer)
    return __ebb_lock_updates(begin, end, channel);
  intptr_t offset = reinterpret_cast<intptr_t>(buffer) - begin;
  perThread<Buffers>().opened.push_back({range, channel, offset});
  return offset;
}

intptr_t __ebb_buffer_updates(intptr_t begin, intptr_t end, int channel) {
  if (!context().concurrent || begin >= end)
    return planeAt(channel).offset;
  return reinterpret_cast<intptr_t>(perThread<Buffers>().insistOn({begin, end})) - begin;
}

void __ebb_close_updates(intptr_t begin, intptr_t end, int channel, intptr_t offset) {
  releaseRangeLocks();
  if (offset == planeAt(channel).offset)
    return;
  std::vector<Opened> &opened = perThread<Buffers>().opened;
  if (auto own = std::ranges::find_if(
          opened,
          [&](const Opened &each) { return each.offset == offset && each.range.begin == begin; });
      own != opened.end()) {
    if (--own->users != 0)
      return;
    opened.erase(own);
  }
  constexpr intptr_t Stretch = 4 * LockedBytes;
  for (intptr_t at = begin; at < end; at += Stretch) {
    auto *sums = reinterpret_cast<char *>(at + offset);
    size_t bytes = std::min(Stretch, end - at);
    // An access range may reach where the loop did not, and there may be no mirror there.
    if (sums[0] == 0 && std::memcmp(sums, sums + 1, bytes - 1) == 0)
      continue;
    addAdjoints(planeAt(channel), reinterpret_cast<void *>(at), sums, bytes);
    std::memset(sums, 0, bytes);
  }
  perThread<Buffers>().close(reinterpret_cast<char *>(begin + offset), {begin, end});
}
