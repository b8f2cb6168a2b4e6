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
#ifndef EBB_RUNTIME_CHECKPOINT_FIXED_POINT_H
#define EBB_RUNTIME_CHECKPOINT_FIXED_POINT_H

#include "runtime/checkpoint/steps.h"
#include "runtime/mappings.h"

#include <span>

namespace ebb::runtime {

/// If the first step reaches no ebb_fixed_point, this runs that one alone, as any other code.
Outcome runFixedPoint(const Body &body);

/// Stops the program if the tangents of these results come from a sum over the iterations of a
/// fixed point.
void checkForSumsOfIterates(std::span<const Range> results);

} // namespace ebb::runtime

#endif
