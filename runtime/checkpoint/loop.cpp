#include "runtime/checkpoint/loop.h"

#include "runtime/checkpoint/step_journal.h"
#include "runtime/constants.h"
#include "runtime/heap.h"
#include "runtime/libraries/exceptions.h"

#include <algorithm>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

struct Outcome {
  bool goesOn = false;
  std::exception_ptr exception;
};

Outcome runStep(const Body &body, LoopPeers &peers, Step step, bool firstRun, Journal &journal) {
  Context own = context();
  own.journal = &journal;
  ContextScope scope(own);
  Outcome outcome;
  peers.stepBegins(step, firstRun);
  try {
    outcome.goesOn = body.step();
  } catch (...) {
    outcome.exception = std::current_exception();
  }
  peers.stepEnds(step, firstRun);
  journal.checkFinished();
  return outcome;
}

/// A step of a first run. If the loop is in a step of another, its records are part of that step's.
Outcome runStepFirst(const Body &body, LoopPeers &peers, Step step, Records *records) {
  Journal *outer = context().journal;
  bool again = outer && outer->replaying();
  std::string_view record = again ? outer->readNested() : std::string_view();
  Journal journal = again ? Journal(record) : Journal();
  Outcome outcome = runStep(body, peers, step, true, journal);
  std::string fresh = again ? std::string() : journal.flatten();
  if (outer && !again)
    outer->writeNested(fresh);
  if (records)
    records->add(step, again ? record : fresh);
  adoptLiveBlocks();
  return outcome;
}

/// A table with a row for each step would gather a row of adjoints for each step.
void releaseAdjointsOfConstants() {
  for (Range constant : request().extension<Constants>().ranges)
    for (Plane plane : mirror().planes)
      if (Range pages = pagesWithin(plane.of(constant), HugePage); pages.size() > 0)
        madvise(startOf(pages), pages.size(), MADV_DONTNEED);
}

} // namespace

std::exception_ptr advanceLoop(const Body &body) {
  std::unique_ptr<LoopPeers> peers = network().watchLoop();
  adoptLiveBlocks();
  for (Step step = 0;; ++step)
    if (Outcome outcome = runStepFirst(body, *peers, step, nullptr); !outcome.goesOn) {
      peers->firstRunEnded(step + 1);
      return outcome.exception;
    }
}

Loop::Loop(Body body)
    : body(std::move(body)), loops(request().extension<Loops>()), siblings(*loops.current),
      outermost(sweep() == Sweep::Taping && &siblings == &loops.outermost), state(State::begin()),
      peers(network().watchLoop()), snapshots(state),
      progress(outermost && network().rank() == 0 ? loops.settings.progress : false) {}

template <class Function> void Loop::inSweep(Sweep sweep, Function function) {
  Context own = context();
  own.sweep = sweep;
  own.tape = &tape;
  ContextScope scope(own);
  if (sweep != Sweep::Taping)
    return function();
  Siblings *outer = std::exchange(loops.current, &inner);
  recording.capture(function);
  loops.current = outer;
  ++taped;
}

std::exception_ptr Loop::runFirst(bool mayBeFixedPoint) {
  progress.beginPhase("forward sweep");
  adoptLiveBlocks();
  store(0);
  AccessSet *outerSet = mayBeFixedPoint ? state.reportTo(&written.emplace()) : nullptr;
  Outcome outcome;
  const bool reversible = sweep() == Sweep::Taping;
  for (bool taping = reversible;; taping = strategy->beforeStep(steps)) {
    inSweep(taping ? Sweep::Taping : Sweep::Untaped,
            [&] { outcome = runStepFirst(body, *peers, steps, &records); });
    ++steps;
    if (!strategy) {
      bool fixedPoint = body.header->marker == abi::Marker::FixedPoint;
      expected = outcome.goesOn && body.header->remaining > 0 ? 1 + body.header->remaining : 0;
      strategy = fixedPoint   ? makeFixedPoint(*this)
                 : reversible ? makeCheckpointer(*this)
                              : std::make_unique<Strategy>();
    }
    if (!outcome.goesOn)
      break;
    if (progress.tick())
      progress.show(steps < expected ? std::optional<double>(expected - steps) : std::nullopt);
  }
  if (mayBeFixedPoint)
    state.reportTo(outerSet);
  if (outerSet)
    for (Range range : written->ranges())
      outerSet->add(range);
  layers = state.reach();
  progress.endPhase();
  peers->firstRunEnded(steps);
  strategy->firstRunEnded();
  return outcome.exception;
}

void Loop::reverse() {
  progress.beginPhase("reverse sweep");
  replayed = 0;
  strategy->reverse();
  progress.endPhase();
  progress.summarize(summary());
}

void Loop::store(Step step) {
  snapshots.store(step);
  mostSnapshots = std::max(mostSnapshots, snapshots.count());
  notePeak();
}

void Loop::restore(Step step) {
  snapshots.restore(step);
  state.extendReach(layers);
}

void Loop::replay(Step from, Step to, Sweep sweep) {
  for (Step step = from; step < to; ++step, ++replayed) {
    Journal journal(records.at(step));
    inSweep(sweep, [&] {
      Outcome outcome = runStep(body, *peers, step, false, journal);
      if (outcome.goesOn != (step + 1 < steps))
        failToReplay("the loop ends at another step");
      if (outcome.exception)
        abandonException(outcome.exception);
    });
    if (progress.tick())
      progress.show(strategy->runsLeft());
  }
}

void Loop::reverseTapes() {
  notePeak();
  inSweep(Sweep::Reverse, [&] { recording.reverse(); });
  // Rarely, since the pages of a table that each step reads in full come straight back.
  constexpr Step StepsBetweenReleases = 256;
  if ((reversedSinceRelease += taped) >= StepsBetweenReleases) {
    releaseAdjointsOfConstants();
    reversedSinceRelease = 0;
  }
}

void Loop::dropTapes() {
  notePeak();
  inner = {};
  recording = {};
  tape.reset();
  taped = 0;
}

size_t Loop::tapeBytes() const {
  size_t total = tape.size();
  for (const auto &loop : inner.loops)
    total += loop->bytes();
  return total;
}

void Loop::notePeak() { peakBytes = std::max(peakBytes, bytes()); }

std::string Loop::summary() const {
  // Beside what the loop holds, there are the state's first and final values.
  size_t peak = peakBytes + (replayed ? 2 : 1) * state.size();
  std::string text = "marked loop: " + std::to_string(steps) + " steps, " +
                     std::to_string(replayed) + " replays, " + std::to_string(mostSnapshots) +
                     " snapshots of " + describeBytes(state.sizeOf(layers)) + ", peak memory " +
                     describeBytes(peak);
  return file && file->size() ? text + ", " + describeBytes(file->size()) + " on disk" : text;
}

} // namespace ebb::runtime
