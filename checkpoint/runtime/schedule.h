// How to reverse n steps in limited memory: the arithmetic. planner.h acts on it.
//
// Memory is a number of *slots*, each for one snapshot, and room for the tapes of some steps. A
// slot that holds no snapshot may hold further tapes. Steps whose tapes all fit are taped and
// reversed. Otherwise a snapshot is kept at the first step, the steps up to a *split* are run
// without a tape, those after it are reversed with one slot less, and then those before it with all
// slots.
//
// With room for one tape, this is Griewank's binomial schedule. With one more tape for each slot,
// it is Maddison's mixed one. For both the splits give the least possible number of runs.
#ifndef EBB_CHECKPOINT_RUNTIME_SCHEDULE_H
#define EBB_CHECKPOINT_RUNTIME_SCHEDULE_H

#include <cstdint>

namespace ebb::runtime {

using Step = int64_t;

struct Schedule {
  /// More than any loop needs.
  static constexpr int64_t Unlimited = int64_t{1} << 50;

  int64_t slots = 1;
  Step tapes = 1;
  double tapesPerSlot = 0;

  static Schedule binomial(int64_t snapshots) { return {snapshots, 1, 0}; }
  static Schedule periodic(Step period) { return {Unlimited, period, 0}; }
  static Schedule mixed(int64_t slots) { return {slots, 1, 1}; }
  bool operator==(const Schedule &) const = default;

  /// How many steps can be taped in a row while so many slots are free.
  Step capacity(int64_t free) const { return tapes + static_cast<Step>(tapesPerSlot * free); }

  /// How many of the steps to run before the next snapshot. They must exceed the capacity. The
  /// first step's snapshot takes one of the free slots.
  Step split(Step steps, int64_t free) const;

  /// How often steps are run, taped or not, to reverse them all. Exact if slots hold no tapes, and
  /// otherwise a little low.
  double runs(Step steps, int64_t free) const;
};

} // namespace ebb::runtime

#endif
