// One execution of a marked loop in reverse mode: the means to run its steps, for the first time or
// again, with or without a tape. What to run when is up to a Strategy.
//
// Steps are taped onto a tape of the loop's own, one stretch at a time. A marked loop within a
// taped step is part of that stretch, and ends with it.
#ifndef EBB_RUNTIME_CHECKPOINT_LOOP_H
#define EBB_RUNTIME_CHECKPOINT_LOOP_H

#include "runtime/checkpoint/body.h"
#include "runtime/checkpoint/peers.h"
#include "runtime/checkpoint/progress.h"
#include "runtime/checkpoint/records.h"
#include "runtime/checkpoint/snapshots.h"
#include "runtime/settings.h"
#include "runtime/sweep.h"

#include <exception>

namespace ebb::runtime {

class Loop;

/// As it stands, that of a loop which is never reversed.
class Strategy {
public:
  virtual ~Strategy() = default;
  /// Comes before each step of the first run but step 0, which is taped. Returns whether to tape.
  virtual bool beforeStep(Step) { return false; }
  virtual void firstRunEnded() {}
  virtual void reverse() {}
  /// About how many runs of steps are left in the reverse sweep.
  virtual std::optional<double> runsLeft() const { return std::nullopt; }
  /// A later loop wants the memory that is only held to save time.
  virtual void yieldMemory() {}
};

/// The loops that follow one another on one tape.
struct Siblings {
  std::vector<std::unique_ptr<Loop>> loops;
  /// Those with a budget that hold more than they must, and how much that is.
  std::vector<Strategy *> holders;
  size_t heldBytes = 0;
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
  std::exception_ptr runFirst(bool mayBeFixedPoint);
  void reverse();

  void store(Step step);
  void restore(Step step);
  void replay(Step from, Step to, Sweep sweep);
  void reverseTapes();
  void dropTapes();

  /// What the stretch on the tape takes, with the loops in it.
  size_t tapeBytes() const;
  /// The same, with the snapshots in memory and the journal.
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
  /// What the first run wrote, if the loop is a fixed point.
  std::optional<AccessSet> written;
  std::unique_ptr<Strategy> strategy;

private:
  template <class Function> void inSweep(Sweep sweep, Function function);
  void notePeak();
  std::string summary() const;

  Tape tape;
  Siblings inner;
  Recording recording;
  Progress progress;
  Step steps = 0, taped = 0, replayed = 0, expected = 0, reversedSinceRelease = 0;
  /// The layers of the state that the steps write.
  size_t layers = 0;
  size_t mostSnapshots = 0, peakBytes = 0;
};

std::unique_ptr<Strategy> makeCheckpointer(Loop &loop);
std::unique_ptr<Strategy> makeFixedPoint(Loop &loop);

/// Stops the program if a marker's argument makes no sense.
void checkMarker(const abi::LoopHeader &header);
[[noreturn]] void failAsTooShort(Step iterations);

} // namespace ebb::runtime

#endif
