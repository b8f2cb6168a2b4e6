#include "runtime/replay/pinned_memory.h"

#include "runtime/support/error.h"
#include "runtime/support/lasting.h"

#include <algorithm>
#include <atomic>
#include <malloc.h>
#include <mutex>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

/// With none alive, a free looks no further.
std::atomic<size_t> pinsAlive;

/// Recursive, since the program's own operator delete may be what the list calls.
struct Registry {
  std::recursive_mutex mutex;
  std::vector<PinnedMemory *> pins;
};

Registry &registry() { return lasting<Registry>(); }

bool isMapped(Range range) {
  range.begin &= -Page;
  return msync(startOf(range), range.size(), MS_ASYNC) == 0;
}

} // namespace

PinnedMemory::PinnedMemory(std::vector<Range> covered) : ranges(std::move(covered)) {
  std::lock_guard lock(registry().mutex);
  registry().pins.push_back(this);
  ++pinsAlive;
}

PinnedMemory::~PinnedMemory() {
  {
    std::lock_guard lock(registry().mutex);
    std::erase(registry().pins, this);
    --pinsAlive;
  }
  for (auto [block, allocator] : freed)
    giveBack(block, allocator);
}

void PinnedMemory::check() const {
  if (recorder != std::this_thread::get_id())
    fail("a recording that replays is used by another thread than the one that made it, whose "
         "thread-local variables the replays may need. Use it on that thread.");
  if (breached || !std::ranges::all_of(coalesce(ranges, Page - 1), isMapped))
    fail("memory that a recording replays in has been unmapped. What f uses must stay allocated "
         "until ebb_release.");
}

void PinnedMemory::borrow(std::vector<Range> toWrite) {
  auto disturbs = [](const PinnedMemory &writer, const PinnedMemory &other) {
    return std::ranges::any_of(*writer.borrowed, [&](Range range) { return other.covers(range); });
  };
  std::lock_guard lock(registry().mutex);
  borrowed = std::move(toWrite);
  for (const PinnedMemory *other : registry().pins)
    if (other != this && other->borrowed && (disturbs(*this, *other) || disturbs(*other, *this)))
      failAsShared();
}

void PinnedMemory::putBack() {
  std::lock_guard lock(registry().mutex);
  borrowed.reset();
}

void PinnedMemory::failAsShared() {
  fail("another thread uses memory that a recording is replaying in. Let it wait until "
       "ebb_pull_back or ebb_push_forward has returned, or give it memory of its own.");
}

bool PinnedMemory::covers(Range range) const {
  auto first = std::ranges::upper_bound(ranges, range.begin, {}, &Range::end);
  return first != ranges.end() && first->overlaps(range);
}

PinnedMemory *PinnedMemory::covering(void *block) {
  Range extent = rangeOf(block, malloc_usable_size(block));
  for (PinnedMemory *pinned : registry().pins)
    if (pinned->covers(extent))
      return pinned;
  return nullptr;
}

bool PinnedMemory::anyCovers(void *block) {
  if (!pinsAlive)
    return false;
  std::lock_guard lock(registry().mutex);
  return covering(block) != nullptr;
}

bool PinnedMemory::deferFree(void *block, Allocator allocator) {
  if (!pinsAlive)
    return false;
  std::lock_guard lock(registry().mutex);
  PinnedMemory *pinned = covering(block);
  if (pinned)
    pinned->freed.emplace_back(block, allocator);
  return pinned != nullptr;
}

void PinnedMemory::noteUnmapped(Range range) {
  if (!pinsAlive)
    return;
  std::lock_guard lock(registry().mutex);
  for (PinnedMemory *pinned : registry().pins)
    pinned->breached |= pinned->covers(range);
}

} // namespace ebb::runtime
