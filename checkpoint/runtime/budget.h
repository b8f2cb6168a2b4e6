// The schedule that fits a budget of bytes, from what a loop has been measured to need.
#ifndef EBB_CHECKPOINT_RUNTIME_BUDGET_H
#define EBB_CHECKPOINT_RUNTIME_BUDGET_H

#include "checkpoint/runtime/schedule.h"

#include <cstddef>

namespace ebb::runtime {

/// All in bytes.
struct Needs {
  size_t snapshot, stepTape;
  /// The snapshot at step 0, which is empty in a request's first loop.
  size_t firstSnapshot = 0;
  /// The replay log, and whatever else would be good to leave room for.
  size_t reserve = 0;

  /// The state's first and final values, a bit for each of its bytes, and one step's tape.
  size_t least() const { return 2 * snapshot + snapshot / 8 + firstSnapshot + stepTape; }
};

struct Allotment {
  Schedule schedule;
  /// The bytes for tapes and for the snapshots after step 0.
  size_t room;
  /// How many of these snapshots stay in memory if the rest go to disk. Zero if none does.
  size_t buffers = 0;
};

/// The binomial schedule restores a snapshot for each step, which can take longer than the step. So
/// where tapes are small beside the snapshots and fit in a cache, it takes several at a time.
Schedule widenBinomial(int64_t snapshots, const Needs &needs);

/// The budget must be at least Needs::least. `steps` is 0 if it is not known.
Allotment allot(size_t budget, size_t diskBytes, const Needs &needs, Step steps);

} // namespace ebb::runtime

#endif
