#include "checkpoint/runtime/lien.h"

#include "runtime/error.h"

#include <algorithm>
#include <atomic>
#include <malloc.h>
#include <mutex>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

/// With none alive, a free looks no further.
std::atomic<size_t> liensAlive;

/// Recursive, since the program's own operator delete may be what the list calls.
struct Registry {
  std::recursive_mutex mutex;
  std::vector<Lien *> liens;
};

/// Never destroyed, since static objects' destructors free memory.
Registry &registry() {
  static auto *instance = new Registry;
  return *instance;
}

bool isMapped(Range range) {
  range.begin &= -Page;
  return msync(startOf(range), range.size(), MS_ASYNC) == 0;
}

} // namespace

Lien::Lien(std::vector<Range> covered) : ranges(std::move(covered)) {
  std::lock_guard lock(registry().mutex);
  registry().liens.push_back(this);
  ++liensAlive;
}

Lien::~Lien() {
  {
    std::lock_guard lock(registry().mutex);
    std::erase(registry().liens, this);
    --liensAlive;
  }
  for (auto [block, allocator] : freed)
    giveBack(block, allocator);
}

void Lien::check() const {
  if (recorder != std::this_thread::get_id())
    fail("a recording that replays is used by another thread than the one that made it, whose "
         "thread-local variables the replays may need. Use it on that thread.");
  if (breached || !std::ranges::all_of(coalesce(ranges, Page - 1), isMapped))
    fail("memory that a recording replays in has been unmapped. What f uses must stay allocated "
         "until ebb_release.");
}

void Lien::borrow(std::vector<Range> toWrite) {
  auto disturbs = [](const Lien &writer, const Lien &other) {
    return std::ranges::any_of(*writer.borrowed, [&](Range range) { return other.covers(range); });
  };
  std::lock_guard lock(registry().mutex);
  borrowed = std::move(toWrite);
  for (const Lien *other : registry().liens)
    if (other != this && other->borrowed && (disturbs(*this, *other) || disturbs(*other, *this)))
      failAsShared();
}

void Lien::putBack() {
  std::lock_guard lock(registry().mutex);
  borrowed.reset();
}

void Lien::failAsShared() {
  fail("another thread uses memory that a recording is replaying in. Let it wait until "
       "ebb_pull_back or ebb_push_forward has returned, or give it memory of its own.");
}

bool Lien::covers(Range range) const {
  auto first = std::ranges::upper_bound(ranges, range.begin, {}, &Range::end);
  return first != ranges.end() && first->overlaps(range);
}

Lien *Lien::covering(void *block) {
  Range extent = rangeOf(block, malloc_usable_size(block));
  for (Lien *lien : registry().liens)
    if (lien->covers(extent))
      return lien;
  return nullptr;
}

bool Lien::anyCovers(void *block) {
  if (!liensAlive)
    return false;
  std::lock_guard lock(registry().mutex);
  return covering(block) != nullptr;
}

bool Lien::deferFree(void *block, Allocator allocator) {
  if (!liensAlive)
    return false;
  std::lock_guard lock(registry().mutex);
  Lien *lien = covering(block);
  if (lien)
    lien->freed.emplace_back(block, allocator);
  return lien != nullptr;
}

void Lien::noteUnmapped(Range range) {
  if (!liensAlive)
    return;
  std::lock_guard lock(registry().mutex);
  for (Lien *lien : registry().liens)
    lien->breached |= lien->covers(range);
}

} // namespace ebb::runtime
