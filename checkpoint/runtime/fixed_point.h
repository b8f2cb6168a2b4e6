// ebb_fixed_point. The loop runs as it is, untaped. How many iterations it takes says nothing of
// its derivatives, which may not have begun to converge when the values have. So as soon as it has
// ended, ebb finds its cycle (cycle.h) and takes derivatives round that:
//
//  - Tangents go round by replays, until they have settled.
//  - For adjoints the cycle is taped once, and reversed again and again. Each time some of the
//    state's adjoint passes to the parameters, until none is left.
//
// The last iteration then leads from the limit out of the loop. Nothing but its tape and that of
// the cycle outlives the loop, and memory is left as the first run left it.
#ifndef EBB_CHECKPOINT_RUNTIME_FIXED_POINT_H
#define EBB_CHECKPOINT_RUNTIME_FIXED_POINT_H

#include "checkpoint/runtime/steps.h"

namespace ebb::runtime {

/// If the first step reaches no ebb_fixed_point, this runs that one alone, as any other code.
Outcome runFixedPoint(const Body &body);

} // namespace ebb::runtime

#endif
