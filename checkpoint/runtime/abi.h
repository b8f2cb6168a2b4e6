// What the code that the checkpoint handler generates shares with the runtime. The plugin includes
// this file too.
#ifndef EBB_RUNTIME_CHECKPOINT_ABI_H
#define EBB_RUNTIME_CHECKPOINT_ABI_H

#include "runtime/abi/abi.h"

#include <cstddef>
#include <cstdint>

namespace ebb::abi {

enum class Marker : int64_t { None, Binomial, Periodic, Within, FixedPoint };

/// What the compiler knows of a marked loop. All but the first hold ebb_fixed_point, though a run
/// need not reach it. Their whole steps never, perhaps or always wait at a barrier of the team.
enum class LoopKind : int {
  Checkpointed,
  FixedPoint,
  FixedPointPerhapsWithBarrier,
  FixedPointWithBarrier
};

/// A marked loop is a function that runs one step, on a struct of the values that enter the loop,
/// that it carries and that leave it. The struct starts with this header, which starts as zeros.
struct LoopHeader {
  /// The last marker that was reached, and its argument.
  Marker marker;
  int64_t count;
  double tolerance;
  /// How many steps will follow the last one, if the loop counts them.
  int64_t remaining;
  /// Set by the runtime: a fixed point's step is to run whole, whatever its tests say.
  int64_t forced;
};

/// Returns whether another step follows.
using StepFunction = int(LoopHeader *);

} // namespace ebb::abi

#endif
