// One execution of a marked loop in reverse mode: the means to run its steps, for the first time or
// again, with or without a tape. What to run when is up to a Strategy.
//
// Steps are taped onto a tape of the loop's own, one stretch at a time. A marked loop within a
// taped step is part of that stretch, and ends with it.
//
// Where a replayed stretch ends at a point of which the first run's state is known, the two are
// compared (checksum.h). Those are the first run's snapshots, the start of its tapes, and its end.
#ifndef EBB_CHECKPOINT_RUNTIME_LOOP_H
#define EBB_CHECKPOINT_RUNTIME_LOOP_H

#include "checkpoint/runtime/progress.h"
#include "checkpoint/runtime/snapshots.h"
#include "checkpoint/runtime/steps.h"
#include "runtime/replay/checksum.h"
#include "runtime/support/settings.h"
#include "runtime/tape/sweep.h"

#include <exception>

namespace ebb::runtime {

class Loop;

class Strategy {
public:
  virtual ~Strategy() = default;
  /// Comes before each step of the first run but step 0, which is taped. Returns whether to tape.
  virtual bool beforeStep(Step) = 0;
  virtual void firstRunEnded() = 0;
  virtual void reverse() = 0;
  /// About how many runs of steps are left in the reverse sweep.
  virtual std::optional<double> runsLeft() const = 0;
  /// A later loop wants the memory that is only held to save time.
  virtual void yieldMemory() = 0;
};

/// The loops that follow one another on one tape.
struct Siblings {
  std::vector<std::unique_ptr<Loop>> loops;
  /// Those with a budget that hold more than they must, and how much that is.
  std::vector<Strategy *> holders;
  size_t heldBytes = 0;
  /// The teams and the ranks that the tapes of fixed points refer to.
  std::vector<std::pair<Body, std::unique_ptr<LoopPeers>>> limits;
};

/// What a request keeps for its marked loops.
class Loops : public Extension {
public:
  const Settings settings = Settings::fromEnvironment();
  Siblings outermost;
  /// Those of the tape that is being written.
  Siblings *current = &outermost;
};

/// Runs a loop to its end with no tape, as part of another step. Returns the exception that ended
/// it, if one did.
std::exception_ptr advanceLoop(const Body &body);

class Loop {
public:
  explicit Loop(Body body);

  /// The same, with the means to replay it.
  std::exception_ptr runFirst();
  void reverse();

  void store(Step step);
  void restore(Step step);
  void replay(Step from, Step to, Sweep sweep);
  void reverseTapes();
  void dropTapes();

  /// What the stretch on the tape takes, with the loops in it.
  size_t tapeBytes() const;
  /// The same, with the snapshots in memory and the replay log.
  size_t bytes() const { return tapeBytes() + snapshots.bytesInMemory() + records.bytes(); }
  Step tapedSteps() const { return taped; }
  /// The steps of the first run so far, and how many there should be in all, or 0.
  Step length() const { return steps; }
  Step expectedLength() const { return expected; }

  const Body body;
  Loops &loops;
  Siblings &siblings;
  /// Whether it is in no step of another loop.
  const bool outermost;
  State &state;
  const std::unique_ptr<LoopPeers> peers;
  std::optional<ScratchFile> file;
  Snapshots snapshots;
  Records records;
  std::unique_ptr<Strategy> strategy;

private:
  template <class Function> void inSweep(Sweep sweep, Function function);
  void takeSample(Step step, Step stepsBefore);
  void notePeak();
  std::string summary() const;

  Tape tape;
  Siblings inner;
  Recording recording;
  Progress progress;
  Step steps = 0, taped = 0, replayed = 0, expected = 0, reversedSinceRelease = 0;
  /// The layers of the state that the steps write.
  size_t layers = 0;
  /// The first run's state before some steps.
  std::map<Step, Sample> samples;
  /// The step before which the last replay has stopped.
  std::optional<Step> reached;
  bool firstRun = true;
  size_t mostSnapshots = 0, peakBytes = 0;
};

std::unique_ptr<Strategy> makeCheckpointer(Loop &loop);

} // namespace ebb::runtime

#endif
