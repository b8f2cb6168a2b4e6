#include "checkpoint/runtime/loop.h"

#include "runtime/replay/heap.h"
#include "runtime/replay/tables.h"

#include <algorithm>

namespace ebb::runtime {

std::exception_ptr advanceLoop(const Body &body) {
  std::unique_ptr<LoopPeers> peers = network().watchLoop();
  adoptLiveBlocks();
  for (Step step = 0;; ++step) {
    Outcome outcome = runStepFirst(body, *peers, step, nullptr);
    adoptLiveBlocks();
    if (!outcome.goesOn) {
      peers->firstRunEnded(step + 1);
      return outcome.exception;
    }
  }
}

Loop::Loop(Body body)
    : body(std::move(body)), loops(request().extension<Loops>()), siblings(*loops.current),
      outermost(!context().undoLog && &siblings == &loops.outermost), state(State::begin()),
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
}

std::exception_ptr Loop::runFirst() {
  progress.beginPhase("forward sweep");
  adoptLiveBlocks();
  store(0);
  Outcome outcome;
  for (bool taping = true;; taping = strategy->beforeStep(steps)) {
    if (taping && !taped && steps > 0)
      takeSample(steps, steps);
    inSweep(taping ? Sweep::Taping : Sweep::Untaped,
            [&] { outcome = runStepFirst(body, *peers, steps, &records); });
    adoptLiveBlocks();
    ++steps;
    taped += taping;
    if (!strategy) {
      expected = outcome.goesOn && body.header->remaining > 0 ? 1 + body.header->remaining : 0;
      strategy = makeCheckpointer(*this);
    }
    if (!outcome.goesOn)
      break;
    if (progress.tick())
      progress.show(steps < expected ? std::optional<double>(expected - steps) : std::nullopt);
  }
  takeSample(steps, steps);
  firstRun = false;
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

/// A sample costs little beside the steps that it vouches for.
void Loop::takeSample(Step step, Step stepsBefore) {
  constexpr Step KiB = 1024;
  const std::vector<Range> ranges = state.reachedRanges();
  const size_t bytes = KiB * std::clamp<Step>(4 * stepsBefore, 4, 256);
  auto [sample, isNew] = samples.try_emplace(step, ranges, bytes);
  if (constexpr Step StepsToPayForAPass = 32; isNew && stepsBefore >= StepsToPayForAPass)
    sample->second.addBlockSums(ranges, bytes);
}

void Loop::store(Step step) {
  snapshots.store(step, firstRun);
  mostSnapshots = std::max(mostSnapshots, snapshots.count());
  notePeak();
}

void Loop::restore(Step step) {
  snapshots.restore(step);
  state.extendReach(layers);
  if (step > 0 && snapshots.isOriginal(step) && !samples.contains(step))
    takeSample(step, steps / mostSnapshots);
}

void Loop::replay(Step from, Step to, Sweep sweep) {
  reached = to;
  FloatEnvironmentScope environment;
  inSweep(sweep, [&] {
    for (Step step = from; step < to; ++step, ++replayed) {
      ReplayLog replayLog(records.at(step));
      replayStep(body, *peers, step, replayLog, step + 1 < steps);
      replayLog.checkFinished();
      if (progress.tick())
        progress.show(strategy->runsLeft());
    }
  });
  if (sweep == Sweep::Taping)
    taped += to - from;
}

void Loop::reverseTapes() {
  notePeak();
  if (auto sample = samples.find(std::exchange(reached, std::nullopt).value_or(0));
      sample != samples.end()) {
    sample->second.check();
    if (sample->first != steps)
      samples.erase(sample);
  }
  inSweep(Sweep::Reverse, [&] { recording.reverse(); });
  // Rarely, since the pages of a table that each step reads in full come straight back.
  constexpr Step StepsBetweenReleases = 256;
  if ((reversedSinceRelease += taped) >= StepsBetweenReleases) {
    request().extension<Tables>().releaseAdjoints();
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
