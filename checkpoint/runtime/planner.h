// Decides what to keep during a loop's first run, and then what to replay to reverse it.
//
// If the number of steps is known, the first run is the start of the best schedule. If not, it
// keeps taking snapshots, and gives up whichever it misses least. The number may turn out wrong,
// and the schedule may change at any time: the reversal makes the best of whatever is held.
//
// There is always a snapshot at step 0, which the planner neither stores nor discards. Step 0 has
// been taped before the planner is asked, since its run tells which schedule is wanted.
#ifndef EBB_CHECKPOINT_RUNTIME_PLANNER_H
#define EBB_CHECKPOINT_RUNTIME_PLANNER_H

#include "checkpoint/runtime/schedule.h"

#include <optional>
#include <vector>

namespace ebb::runtime {

/// What the planner drives. A snapshot at a step holds the state before that step.
class Machine {
public:
  virtual void store(Step step) = 0;
  virtual void discard(Step step) = 0;
  virtual void restore(Step step) = 0;
  virtual void advance(Step from, Step to) = 0;
  /// Returns false if it gave up, after revising the schedule so that these steps no longer fit.
  virtual bool tape(Step from, Step to) = 0;
  virtual void reverseTapes() = 0;
  virtual void dropTapes() = 0;

protected:
  ~Machine() = default;
};

class Planner {
public:
  explicit Planner(Machine &machine) : machine(machine) {}

  void revise(const Schedule &revised);
  /// The number of steps that the first run will probably take.
  void expect(std::optional<Step> steps);

  /// Comes before each step of the first run but step 0. Returns whether to tape it.
  bool beforeStep(Step step);
  /// Reverses all steps. It may be called again.
  void reverse(Step steps);
  /// Gives up the tapes, or those and the snapshots. The reversal will take longer.
  void dropTapes();
  void dropAll();

  bool holdsAllTapes() const { return tapedFrom == 0; }
  /// How many steps can be taped beside the snapshots that are held now.
  Step capacity() const;
  /// About how many runs it takes to reverse the steps before this one.
  double runsLeft(Step end) const;
  /// Equal for planners that hold the same.
  uint64_t fingerprint() const;

private:
  /// The slots for the steps that follow a held snapshot, its own included.
  int64_t freeAt(size_t index) const;
  bool followSchedule(Step step, Step steps);
  void improvise(Step step);
  size_t cheapestToLose(Step end) const;
  void store(Step step);
  void discard(size_t index);

  Machine &machine;
  Schedule schedule = Schedule::periodic(Schedule::Unlimited);
  std::optional<Step> expected;
  std::vector<Step> held = {0};
  /// The first run has taped all steps from here on.
  std::optional<Step> tapedFrom = 0;
  /// The split after the last snapshot, once it is known.
  std::optional<Step> nextStop;
};

} // namespace ebb::runtime

#endif
