// Two ways in which a thread keeps the others away from adjoints that they may share. A *lock*
// covers part of a page for a moment. A *claim* covers any range for as long as a loop nest runs.
// Both name primal addresses, and hold for all planes.
//
// No thread waits for a claim while it has claims or a lock of its own, so nothing can deadlock.
// One that has to wait gives up its claims, and gets them back before it goes on.
#ifndef EBB_RUNTIME_CLAIMS_H
#define EBB_RUNTIME_CLAIMS_H

#include "runtime/mappings.h"

#include <algorithm>

namespace ebb::runtime {

/// One lock covers an aligned stretch of this many bytes.
inline constexpr intptr_t LockedBytes = 4096;

/// Bracket updates of the reals that start in a range, which lies within one such stretch.
void lockRange(Range range);
void unlockRange(intptr_t begin);

/// Makes a loop nest whose claims keep getting in the way ask for them less and less often.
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

/// Claims a range unless another thread has a claim on part of it, or the backoff says no.
bool tryClaim(Range range, Backoff &backoff);
/// Claims a range, however long that takes.
void claim(Range range);
/// Ends all claims of this thread.
void releaseClaims();

} // namespace ebb::runtime

#endif
