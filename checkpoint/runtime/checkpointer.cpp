// The strategy of the three checkpoint markers: a Planner drives the loop.
//
// Ranks that talk in a loop must replay alike. They compare what they hold as the reverse sweep
// reaches the loop, and if that differs they all fall back on step 0. From then on they follow one
// schedule, so whatever revises it is agreed. Agreeing earlier only saves time.
#include "checkpoint/runtime/budget.h"
#include "checkpoint/runtime/loop.h"
#include "checkpoint/runtime/planner.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace ebb::runtime {
namespace {

using abi::Marker;

/// Each loop's tape takes whole pages, however short it is. So only so many in a row keep theirs.
constexpr size_t MostTapesHeld = 8;

class Checkpointer final : public Strategy, Machine {
public:
  explicit Checkpointer(Loop &loop) : loop(loop) {
    if (loop.expectedLength())
      planner.expect(loop.expectedLength());
  }

  bool beforeStep(Step step) override {
    readMarker();
    // Ranks need not tape the same steps of an outer loop, so an inner one agrees only if it must.
    bool measures = marker == Marker::Within || (marker == Marker::Binomial && loop.outermost);
    if (measures && step >= nextMeasurement) {
      fitMemory();
      nextMeasurement = marker == Marker::Within ? step + 1 + step / 8 : 4 * step;
    }
    bool taping = planner.beforeStep(step);
    if (taping && loop.tapedSteps() <= 1)
      makeRoomForTapes(planner.capacity());
    return taping;
  }

  void firstRunEnded() override {
    readMarker();
    unreversed = loop.length();
    if (loop.siblings.loops.size() > MostTapesHeld)
      planner.dropTapes();
    if (marker != Marker::Within)
      return;
    loop.siblings.holders.push_back(this);
    loop.siblings.heldBytes += loop.tapeBytes() + laterSnapshotBytes();
  }

  void reverse() override {
    agreeOnPlan();
    unreversed = loop.length();
    // Tapes that no other loop needs the room of stay for the next reverse sweep.
    if (planner.holdsAllTapes() && loop.siblings.loops.size() == 1)
      return reverseTapes();
    planner.reverse(loop.length());
  }

  std::optional<double> runsLeft() const override { return planner.runsLeft(unreversed); }
  void yieldMemory() override { planner.dropAll(); }

private:
  void store(Step step) override {
    makeRoomForSnapshot();
    loop.store(step);
  }
  void discard(Step step) override { loop.snapshots.discard(step); }
  void restore(Step step) override { loop.restore(step); }
  void advance(Step from, Step to) override { loop.replay(from, to, Sweep::Untaped); }

  /// Steps may differ, so the tape is measured as it grows. That takes messages, which single steps
  /// are mostly spared.
  bool tape(Step from, Step to) override {
    makeRoomForTapes(to - from);
    bool measured = goesBySize() && (to - from > 1 || to % 16 == 0);
    Step stride = measured ? 1 + (to - from) / 16 : to - from;
    for (Step at = from, next; at < to; at = next) {
      next = std::min(at + stride, to);
      if (at > from && next - from > planner.capacity())
        return false;
      loop.replay(at, next, Sweep::Taping);
      if (measured)
        fitMemory();
    }
    return true;
  }

  void reverseTapes() override {
    unreversed -= loop.tapedSteps();
    loop.reverseTapes();
    // The estimate falls only between stretches, so that giving up on one leads to a shorter one.
    if (meanTape() < needs.stepTape - needs.stepTape / 4)
      needs.stepTape -= needs.stepTape / 4;
  }

  void dropTapes() override {
    noteTapeSize();
    idleTapeBytes = std::max(idleTapeBytes, loop.tapeBytes());
    loop.dropTapes();
  }

  /// Whether the schedule depends on the sizes of snapshots and tapes.
  bool goesBySize() const { return marker == Marker::Within || marker == Marker::Binomial; }

  /// Until a marker has been reached, all is taped.
  void readMarker() {
    const abi::LoopHeader &header = *loop.body.header;
    if (marker != Marker::None || header.marker == Marker::None)
      return;
    checkMarker(header);
    if (header.marker == Marker::FixedPoint)
      failAsLateFixedPoint();
    const std::optional<size_t> &budget = loop.loops.settings.budget;
    marker = budget ? Marker::Within : header.marker;
    argument = budget.value_or(header.count);
    marker == Marker::Within ? beginBudget() : followMarker();
  }

  void followMarker() {
    auto count = static_cast<int64_t>(argument);
    planner.revise(marker == Marker::Binomial ? Schedule::binomial(count)
                                              : Schedule::periodic(count));
  }

  void beginBudget() {
    if (!loop.loops.settings.directory.empty()) {
      // Other ranks may share the disk.
      diskBytes = loop.file.emplace(loop.loops.settings.directory).room() / 4;
      if (diskBytes < loop.state.size())
        fail("the disk of '%s' is too full for snapshots of %s. Make room, or set "
             "EBB_CHECKPOINT_DIR to another one.",
             loop.loops.settings.directory.c_str(), describeBytes(loop.state.size()).c_str());
    }
    // Successive loops share a budget.
    Siblings &earlier = loop.siblings;
    if (earlier.heldBytes > argument / 2) {
      for (Strategy *holder : std::exchange(earlier.holders, {}))
        holder->yieldMemory();
      earlier.heldBytes = 0;
    }
    heldByEarlier = earlier.heldBytes;
  }

  /// Replaces each number by its maximum over the ranks, which must all follow the same marker.
  template <size_t Count> void takeMaxima(uint64_t (&numbers)[Count]) {
    auto kind = static_cast<uint64_t>(marker);
    uint64_t all[2 + Count] = {kind, ~kind};
    std::ranges::copy(numbers, all + 2);
    loop.peers->takeMaxima(all);
    if (all[0] != ~all[1])
      fail("the ranks reached different checkpoint markers in one loop. Give all the same marker, "
           "and the same EBB_CHECKPOINT_BUDGET.");
    std::copy_n(all + 2, Count, numbers);
  }

  void agreeOnPlan() {
    uint64_t held = planner.fingerprint(), numbers[] = {held, ~held, ~argument};
    takeMaxima(numbers);
    if (numbers[0] != ~numbers[1])
      planner.dropAll();
    argument = ~numbers[2];
    reversing = true;
    if (goesBySize())
      fitMemory();
    else if (marker == Marker::Periodic)
      followMarker();
  }

  size_t meanTape() const { return loop.tapeBytes() / std::max<Step>(1, loop.tapedSteps()); }
  size_t laterSnapshotBytes() const {
    return loop.snapshots.bytesInMemory() - Buffer::footprint(loop.snapshots.sizeAt(0));
  }

  /// Small changes must not make each stretch a little too long.
  void noteTapeSize() {
    if (size_t mean = meanTape(); mean > needs.stepTape + needs.stepTape / 32)
      needs.stepTape = mean + mean / 64;
  }

  /// Measures, agrees with the other ranks, and revises the schedule.
  void fitMemory() {
    noteTapeSize();
    Step steps = reversing ? loop.length() : loop.expectedLength();
    size_t replayLog = loop.records.bytes() * std::max(1.0, 1.0 * steps / loop.length());
    uint64_t numbers[] = {Buffer::footprint(loop.state.size()),
                          needs.stepTape,
                          loop.snapshots.sizeAt(0),
                          replayLog + heldByEarlier,
                          ~argument,
                          ~diskBytes};
    takeMaxima(numbers);
    needs = {numbers[0], numbers[1], numbers[2], numbers[3]};
    if (marker == Marker::Binomial)
      return planner.revise(widenBinomial(~numbers[4], needs));
    Allotment allotment = allot(checkBudget(~numbers[4]), ~numbers[5], needs, steps);
    planner.revise(allotment.schedule);
    room = allotment.room + std::max<size_t>(allotment.room / 32, HugePage);
    if (loop.file)
      loop.snapshots.spillTo(*loop.file, allotment.buffers ? allotment.buffers : SIZE_MAX);
  }

  size_t checkBudget(size_t budget) const {
    if (budget < needs.least())
      fail("a budget of %s is too small for this loop, which needs at least %s: %s for a step's "
           "tape, and the rest for the first and the last snapshot of its %s of state. Raise the "
           "budget.",
           describeBytes(budget).c_str(), describeBytes(needs.least()).c_str(),
           describeBytes(needs.stepTape).c_str(), describeBytes(needs.snapshot).c_str());
    return budget;
  }

  // Tapes and snapshots come from different pools, which keep their pages. So what one of them has
  // no use for must be given up before the other grows. An inner loop leaves them alone, since the
  // loop around it is about to use them again.

  void makeRoomForSnapshot() {
    size_t left = room - std::min(room, laterSnapshotBytes() + needs.snapshot);
    if (room && loop.outermost && idleTapeBytes > left)
      releaseIdleTapeMemory(idleTapeBytes = left - left / 8);
  }

  void makeRoomForTapes(Step count) {
    size_t wanted = laterSnapshotBytes() + count * needs.stepTape;
    if (room && loop.outermost)
      Buffer::trimPool(room - std::min(room, wanted));
  }

  Loop &loop;
  Planner planner{*this};
  Marker marker = Marker::None;
  uint64_t argument = 0;
  bool reversing = false;
  Step unreversed = 0;

  Needs needs = {1, 1};
  Step nextMeasurement = 1;

  // Only under a budget.
  size_t room = 0, diskBytes = 0, heldByEarlier = 0;
  /// At most this much of the tapes' pool is resident.
  size_t idleTapeBytes = SIZE_MAX;
};

} // namespace

std::unique_ptr<Strategy> makeCheckpointer(Loop &loop) {
  return std::make_unique<Checkpointer>(loop);
}

} // namespace ebb::runtime
