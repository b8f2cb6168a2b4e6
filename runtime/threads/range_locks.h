// Two ways in which a thread keeps the others away from adjoints that they may share. A *page lock*
// covers part of a page for a moment. A *range lock* covers any range for as long as a loop runs.
// Both name primal addresses, and hold for all planes.
//
// No thread waits for a range lock while it holds a lock of either kind, so nothing can deadlock.
// One that has to wait gives up its range locks, and gets them back before it goes on.
#ifndef EBB_RUNTIME_THREADS_RANGE_LOCKS_H
#define EBB_RUNTIME_THREADS_RANGE_LOCKS_H

#include "runtime/support/mappings.h"

#include <algorithm>

namespace ebb::runtime {

/// One page lock covers an aligned stretch of this many bytes.
inline constexpr intptr_t LockedBytes = 4096;

/// Bracket updates of the reals that start in a range, which lies within one such stretch.
void lockPage(Range range);
void unlockPage(intptr_t begin);

/// Makes a loop whose range locks keep getting in the way ask for them less and less often.
class Backoff {
public:
  bool allows() { return pause == 0 || --pause == 0; }
  void learn(bool wasInTheWay) {
    penalty = wasInTheWay ? std::min(4 * penalty + 1, LongestPause) : penalty / 2;
    pause = wasInTheWay ? penalty : 0;
  }

private:
  static constexpr int LongestPause = 1024;
  int penalty = 0, pause = 0;
};

/// Locks a range unless another thread has locked part of it, or the backoff says no.
bool tryRangeLock(Range range, Backoff &backoff);
/// Locks a range, however long that takes.
void acquireRangeLock(Range range);
/// Releases all range locks of this thread.
void releaseRangeLocks();

} // namespace ebb::runtime

#endif
