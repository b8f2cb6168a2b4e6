// At its limit a loop's state obeys u = G(u, p), and each iteration states that same identity. But
// buffers may take turns, and some work may be done only every so often. A *cycle* is a stretch of
// whole iterations that does all the work, and at both of whose ends each address means what it
// means at the start of the last iteration. Derivatives can then go round it again and again.
#ifndef EBB_CHECKPOINT_RUNTIME_CYCLE_H
#define EBB_CHECKPOINT_RUNTIME_CYCLE_H

#include "checkpoint/runtime/iterations.h"

namespace ebb::runtime {

/// One of its ends is the start of the last iteration, or has the same reals and pointers.
struct Cycle {
  Step begin, end;

  Step length() const { return end - begin; }
};

/// Replays the latest iterations, and compares what they write and the pointers that they leave.
/// If tests of convergence have skipped the update in those, it leaves them overruled.
/// All ranks of the loop find the same cycle.
Cycle findCycle(Iterations &iterations);

} // namespace ebb::runtime

#endif
