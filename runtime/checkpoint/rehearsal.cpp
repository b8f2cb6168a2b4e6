#include "runtime/checkpoint/rehearsal.h"

#include "runtime/checkpoint/undo_log.h"
#include "runtime/error.h"

#include <algorithm>
#include <malloc.h>

namespace ebb::runtime {

static constinit std::mutex blocksMutex;

bool Rehearsal::underWay() {
  for (const UndoLog *log = context().undoLog; log; log = log->outer)
    if (log->rehearsal && log->rehearsal->forced)
      return true;
  return false;
}

Rehearsal *Rehearsal::innermost() {
  for (const UndoLog *log = context().undoLog; log; log = log->outer)
    if (log->rehearsal)
      return log->rehearsal->expected ? log->rehearsal : nullptr;
  return nullptr;
}

void *Rehearsal::place(void *block, size_t bytes, size_t alignment) {
  Rehearsal *own = innermost();
  if (!own || !block)
    return block;
  std::lock_guard lock(blocksMutex);
  if (own->inUse.contains(block)) {
    // The inner loop's own replays would not know of the change.
    if (own != context().undoLog->rehearsal)
      failAsTooShort("a fixed point within it allocates memory that outlasts the iteration");
    auto other = std::ranges::find_if(own->vacant, [&](void *freed) {
      return malloc_usable_size(freed) >= bytes &&
             reinterpret_cast<uintptr_t>(freed) % std::max<size_t>(alignment, 1) == 0;
    });
    if (other == own->vacant.end())
      failAsTooShort("each allocates more memory");
    block = *other;
  }
  own->vacant.erase(block);
  own->inUse.insert(block);
  return block;
}

void Rehearsal::vacate(void *block) {
  if (Rehearsal *own = innermost()) {
    std::lock_guard lock(blocksMutex);
    own->inUse.erase(block);
    own->vacant.insert(block);
  }
}

bool Rehearsal::dangles(intptr_t pointer) const {
  auto after = vacant.upper_bound(reinterpret_cast<void *>(pointer));
  if (after == vacant.begin())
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
