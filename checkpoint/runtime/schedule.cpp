// Let reach(s, r) be the most steps that s slots can reverse if none runs more than r times. The
// steps before a split have run once already, and those after it have one slot less:
//
//     reach(s, 1) = capacity(s),    reach(s, r) = reach(s, r - 1) + reach(s - 1, r).
//
// Each step beyond reach(s, r - 1) costs r runs, on either side of the split. So a split is best if
// it leaves both sides between their reaches for r - 1 and for r.
//
// If slots hold tapes there is one more cost. The steps beyond reach(s, r - 1) come in *batches*,
// one for each new snapshot, and that snapshot displaces tapes, whose steps then run once more. A
// snapshot in the k-th last slot opens a batch of capacity(k - 1) steps. So the best split fills
// the largest batches first.
#include "checkpoint/runtime/schedule.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {
namespace {

/// (a + b)! / (a! b!), or 0 if either is negative.
double paths(int64_t a, int64_t b) {
  if (a < 0 || b < 0)
    return 0;
  double count = 1;
  for (int64_t i = 1; i <= std::min(a, b); ++i)
    count = std::round(count * (std::max(a, b) + i) / i);
  return count;
}

/// Solves the recurrence as if capacities were not rounded down.
double reach(const Schedule &schedule, int64_t free, int64_t repeats) {
  return schedule.tapes * paths(free, repeats - 1) +
         schedule.tapesPerSlot * paths(free - 1, repeats);
}

/// The least number of repeats that reaches so many steps.
int64_t repeatsFor(const Schedule &schedule, Step steps, int64_t free) {
  int64_t tooFew = 0, enough = 1;
  for (; reach(schedule, free, enough) < steps; enough *= 2)
    tooFew = enough;
  while (enough - tooFew > 1) {
    int64_t middle = (tooFew + enough) / 2;
    (reach(schedule, free, middle) < steps ? tooFew : enough) = middle;
  }
  return enough;
}

/// Adds batches, cheapest first, until they hold all steps, and counts those before the split.
Step splitIntoBatches(const Schedule &schedule, Step steps, int64_t free) {
  double left = schedule.capacity(free) - schedule.capacity(free - 1);
  double rest = steps - schedule.capacity(free);
  for (int64_t repeats = 2; rest > 0; ++repeats)
    for (int64_t slot = free; slot > 0 && rest > 0; --slot) {
      double size = schedule.capacity(slot - 1);
      double all = size * paths(free - slot, repeats - 2);
      double after = size * paths(free - slot - 1, repeats - 2);
      left += std::min(rest, all - after);
      rest -= all;
    }
  return static_cast<Step>(left);
}

} // namespace

Step Schedule::split(Step steps, int64_t free) const {
  if (free == 1)
    return steps - capacity(0);
  if (tapesPerSlot > 0)
    return splitIntoBatches(*this, steps, free);
  int64_t repeats = repeatsFor(*this, steps, free);
  return static_cast<Step>(
      std::min(reach(*this, free, repeats - 1), steps - reach(*this, free - 1, repeats - 1)));
}

double Schedule::runs(Step steps, int64_t free) const {
  int64_t repeats = repeatsFor(*this, steps, free);
  // The reaches for fewer repeats add up to that of one more slot.
  double saved =
      tapes * paths(free + 1, repeats - 2) + tapesPerSlot * (paths(free, repeats - 1) - 1);
  return static_cast<double>(repeats) * steps - saved;
}

} // namespace ebb::runtime
