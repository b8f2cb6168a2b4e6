//===- Refusals.h - What ebb cannot differentiate -------------------------===//
//
// Nothing is guessed at. Whether memory is active is known only at run time, so in general the
// program stops if it gets to such a place. Where reals flow through it, the build says so too, and
// fails if every request gets there.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_REPORTS_REFUSALS_H
#define EBB_CORE_REPORTS_REFUSALS_H

namespace ebb {

class Activity;
class Linearization;
class Optimizer;
class Program;

/// Stops before each call that has no source and no rule, or whose rule refuses it. Lists the
/// functions of the first kind.
void refuseUnknownCalls(Program &P, Optimizer &Opt);

/// Stops before each opaque instruction that a derivative would have to pass through.
void refuseOpaqueInstructions(Program &P, const Linearization &Terms, const Activity &Active,
                              Optimizer &Opt);

} // namespace ebb

#endif
