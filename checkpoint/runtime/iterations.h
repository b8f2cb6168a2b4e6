// The iterations of one execution of a fixed point's loop, and the means to run the latest of them
// again as soon as it has ended.
//
// The last iteration leaves the loop, perhaps halfway. All before it are *whole*: they lead from
// one iterate to the next. If there are too few of those, further whole iterations are rehearsed
// (rehearsal.h). They are numbered from `last` on, since they stand in its place.
#ifndef EBB_CHECKPOINT_RUNTIME_ITERATIONS_H
#define EBB_CHECKPOINT_RUNTIME_ITERATIONS_H

#include "checkpoint/runtime/steps.h"
#include "runtime/replay/rehearsal.h"
#include "runtime/replay/undo_log.h"

#include <optional>

namespace ebb::runtime {

class Iterations {
public:
  /// A multiple of the usual periods with which buffers take turns.
  static constexpr Step LongestPeriod = 12;
  /// So many whole iterations can be run again, if the loop had them.
  static constexpr Step Window = LongestPeriod + 1;
  /// So many are enough to go by.
  static constexpr Step Fewest = 4;

  /// The start of an iteration.
  struct Point {
    Step step = 0;
    UndoLog::Snapshot memory;
    Rehearsal::Blocks blocks;
  };

  explicit Iterations(const Body &body);

  /// Runs the loop to its end, untaped. It gives up after one step if that reaches no fixed point.
  Outcome runFirst();

  Step last() const { return steps - 1; }
  /// The earliest iteration of the window, and the memory that was written before it.
  Step first() const { return std::max<Step>(0, last() - Window); }
  std::vector<Range> writtenBeforeWindow() const {
    return log.ranges(sizes[first() % sizes.size()]);
  }
  size_t bytesWrittenBeforeLast() const { return sizes[last() % sizes.size()]; }
  /// Whether it takes no replay to go to an iteration.
  bool remembers(Step step) const { return step > 0 && latest[step % 2].step == step; }
  bool rehearses() const { return last() < Fewest || idles(); }
  /// Whether the loop has ended with iterations in which a test of convergence skipped an update.
  bool idles() const { return idleSteps > 0; }

  /// Goes to the start of an iteration, with the tangents that the first run had there.
  void goTo(Step step);
  Point here() const;
  /// Leaves the tangents as they are.
  void returnTo(const Point &point);
  /// Runs whole iterations up to the start of this one.
  void runTo(Step step, bool taping = false);
  /// Runs the last iteration as the program did, from its start.
  void runLast(bool taping);

  /// As LoopPeers::takeMaxima, for one number.
  uint64_t maximum(uint64_t number) const;

  UndoLog log;
  /// While skips are overruled, the iterations from this one on are rehearsed.
  Step firstWoken = 0;
  /// Null once the loop has turned out to talk to no other rank.
  std::unique_ptr<LoopPeers> peers;

private:
  Context contextFor(bool taping);
  void beforeStep();
  void dismissPeersIfAlone();
  LoopPeers &anyPeers() const { return peers ? *peers : *quietPeers; }

  const Body &body;
  const Sweep outerSweep = sweep();
  std::unique_ptr<LoopPeers> quietPeers;
  Records records;
  /// The steps of the first run, and the iteration at whose start memory stands.
  Step steps = 0, position = 0;
  /// Two snapshots leapfrog, so that the earlier one is before the window.
  Point earlier, later;
  /// The starts of the last two iterations, while a copy costs less than a replay.
  std::array<Point, 2> latest;
  /// The size of the log at the start of the latest iterations.
  std::array<size_t, Window + 1> sizes{};
  Rehearsal rehearsal;
  bool endsLoop = true;
  Step idleSteps = 0;
};

} // namespace ebb::runtime

#endif
