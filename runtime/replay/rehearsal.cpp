#include "runtime/replay/rehearsal.h"

#include "runtime/replay/replay_log.h"
#include "runtime/replay/undo_log.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <malloc.h>
#include <map>
#include <thread>

namespace ebb::runtime {
namespace {

constinit std::mutex blocksMutex;

/// Snapshots may hold a spare block, so it lasts as long as the request. It stays with one thread,
/// so that its lives do not overlap in the reverse sweep.
struct IdleSpares : Extension {
  ~IdleSpares() override {
    for (auto &[thread, blocks] : byThread)
      std::ranges::for_each(blocks, std::free);
  }

  static std::vector<void *> &own() {
    return request().extension<IdleSpares>().byThread[std::this_thread::get_id()];
  }

  std::map<std::thread::id, std::vector<void *>> byThread;
};

bool fits(void *block, size_t bytes, size_t alignment) {
  return malloc_usable_size(block) >= bytes &&
         reinterpret_cast<uintptr_t>(block) % std::max<size_t>(alignment, 1) == 0;
}

} // namespace

Rehearsal::~Rehearsal() {
  if (spares.empty())
    return;
  std::lock_guard lock(blocksMutex);
  std::ranges::copy(spares, std::back_inserter(IdleSpares::own()));
}

bool Rehearsal::underWay() {
  for (const UndoLog *log = context().undoLog; log; log = log->outer)
    if (log->rehearsal && log->rehearsal->forced())
      return true;
  return false;
}

Rehearsal *Rehearsal::innermost() {
  for (const UndoLog *log = context().undoLog; log; log = log->outer)
    if (log->rehearsal)
      return log->rehearsal->expected ? log->rehearsal : nullptr;
  return nullptr;
}

void *Rehearsal::improvise(size_t bytes, size_t alignment) {
  Rehearsal *own = innermost();
  if (!own || !own->forced() || own->forcedReplayLog != context().replayLog ||
      !own->forcedReplayLog->finished())
    return nullptr;
  if (own->improvised == own->beyondReplayLog.size())
    own->beyondReplayLog.push_back(own->takeSpare(bytes, alignment));
  void *block = own->beyondReplayLog[own->improvised++];
  if (!fits(block, bytes, alignment))
    failAsTooShort("each allocates other blocks");
  return place(block, bytes, alignment);
}

void *Rehearsal::takeSpare(size_t bytes, size_t alignment) {
  auto serves = [&](void *block) {
    return fits(block, bytes, alignment) && !blocks.inUse.contains(block);
  };
  std::lock_guard lock(blocksMutex);
  if (auto used = std::ranges::find_if(spares, serves); used != spares.end())
    return *used;
  std::vector<void *> &idle = IdleSpares::own();
  auto found = std::ranges::find_if(idle, serves);
  void *block = found != idle.end() ? *found : memalign(std::max<size_t>(alignment, 16), bytes);
  if (!block)
    failAsTooShort("there is no memory for them");
  ensureMirrored(block, bytes);
  std::erase(idle, block);
  return spares.emplace_back(block);
}

void *Rehearsal::place(void *block, size_t bytes, size_t alignment) {
  Rehearsal *own = innermost();
  if (!own || !block)
    return block;
  std::lock_guard lock(blocksMutex);
  if (own->forced())
    own->requested.insert(block);
  if (own->blocks.inUse.contains(block)) {
    // The inner loop's own replays would not know of the change.
    if (own != context().undoLog->rehearsal)
      failAsTooShort("a fixed point within it allocates memory that outlasts the iteration");
    block = own->findSubstitute(bytes, alignment);
  }
  own->blocks.vacant.erase(block);
  own->blocks.inUse.insert(block);
  return block;
}

/// Best is one that no step asks for. That held the first guess, so the buffers come full circle.
void *Rehearsal::findSubstitute(size_t bytes, size_t alignment) const {
  void *best = nullptr;
  auto rank = [&](void *block) {
    return std::pair(requested.contains(block), malloc_usable_size(block));
  };
  for (void *block : blocks.vacant)
    if (fits(block, bytes, alignment) && (!best || rank(block) < rank(best)))
      best = block;
  if (!best)
    failAsTooShort("each allocates more memory");
  return best;
}

void Rehearsal::vacate(void *block) {
  if (Rehearsal *own = innermost()) {
    std::lock_guard lock(blocksMutex);
    own->blocks.inUse.erase(block);
    own->blocks.vacant.insert(block);
  }
}

bool Rehearsal::dangles(intptr_t pointer) const {
  auto after = blocks.vacant.upper_bound(reinterpret_cast<void *>(pointer));
  if (after == blocks.vacant.begin())
    return false;
  void *block = *std::prev(after);
  return pointer <= rangeOf(block, malloc_usable_size(block)).end;
}

void failAsTooShort(const char *why) {
  fail("the loop of ebb_fixed_point ended after too few iterations to differentiate its limit, and "
       "ebb cannot add its own: %s. Make it run at least 5.",
       why);
}

} // namespace ebb::runtime
