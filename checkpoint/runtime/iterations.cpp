#include "checkpoint/runtime/iterations.h"

#include "runtime/replay/state.h"
#include "runtime/support/error.h"

namespace ebb::runtime {

Iterations::Iterations(const Body &body) : peers(network().watchLoop()), body(body) {
  State::prepare();
}

Context Iterations::contextFor(bool taping) {
  Context own = context();
  own.undoLog = &log;
  if (outerSweep == Sweep::Taping && !taping)
    own.sweep = Sweep::Untaped;
  return own;
}

void Iterations::beforeStep() {
  sizes[steps % sizes.size()] = log.size();
  if (constexpr size_t Small = 1024; log.size() <= Small) {
    latest[steps % 2].step = steps;
    log.save(latest[steps % 2].memory);
  }
  if (steps == 0 || steps % Window != 0)
    return;
  std::swap(earlier, later);
  records.forgetBefore(earlier.step);
  later.step = steps;
  log.save(later.memory);
}

Outcome Iterations::runFirst() {
  const Teammate *mate = context().concurrent ? Teammate::current : nullptr;
  const uint64_t barriers = mate ? mate->barriersPassed() : 0;
  Outcome outcome;
  {
    ContextScope scope(contextFor(false));
    do {
      beforeStep();
      outcome = runStepFirst(body, *peers, steps++, &records);
      idleSteps = log.skipped.exchange(false) ? idleSteps + 1 : 0;
    } while (outcome.goesOn && body.header->marker == abi::Marker::FixedPoint);
  }
  if (context().concurrent && (log.synchronized || (mate && mate->barriersPassed() != barriers)))
    fail("a thread runs the loop of ebb_fixed_point on its own, but meets other threads in it, by "
         "an atomic or volatile access, a lock, a task or a barrier. Its iterations cannot be "
         "repeated. Move that out of the loop, or remove the marker.");
  endsLoop = !outcome.goesOn;
  peers->firstRunEnded(steps);
  dismissPeersIfAlone();
  // A skip in the last iteration alone leaves enough whole ones, unless the loop is short.
  idleSteps = static_cast<Step>(maximum(idleSteps > 1 || last() < Fewest ? idleSteps : 0));
  rehearsal.expected = rehearses();
  log.rehearsal = &rehearsal;
  return outcome;
}

void Iterations::dismissPeersIfAlone() {
  const uint64_t rank = network().rank();
  uint64_t ranks[] = {rank, ~rank};
  peers->takeMaxima(ranks);
  if (ranks[0] == ~ranks[1])
    quietPeers = std::move(peers);
}

uint64_t Iterations::maximum(uint64_t number) const {
  if (peers)
    peers->takeMaxima({&number, 1});
  return number;
}

void Iterations::goTo(Step step) {
  // A rehearsal must follow the heap from the start.
  const Point &from = remembers(step) && step < last() ? latest[step % 2] : earlier;
  log.restore(from.memory);
  position = from.step;
  rehearsal.blocks = {};
  runTo(step);
}

Iterations::Point Iterations::here() const {
  Point point = {position, {}, rehearsal.blocks};
  log.save(point.memory);
  return point;
}

void Iterations::returnTo(const Point &point) {
  log.restoreValues(point.memory);
  position = point.step;
  rehearsal.blocks = point.blocks;
}

void Iterations::runTo(Step step, bool taping) {
  ContextScope scope(contextFor(taping));
  for (; position < step; ++position) {
    Step real = std::min(position, last());
    // A last iteration that has left halfway lacks some of the calls.
    if (real == last() && real > 0 && records.at(real - 1).size() > records.at(real).size())
      --real;
    ReplayLog replayLog(records.at(real));
    if (position >= (log.overrulesSkips ? firstWoken : last()))
      rehearsal.beginForced(replayLog);
    replayStep(body, anyPeers(), real, replayLog, /*goesOn=*/true);
    rehearsal.forced() ? rehearsal.endForced() : replayLog.checkFinished();
  }
}

void Iterations::runLast(bool taping) {
  ContextScope scope(contextFor(taping));
  ReplayLog replayLog(records.at(last()));
  replayStep(body, anyPeers(), last(), replayLog, !endsLoop);
  replayLog.checkFinished();
}

} // namespace ebb::runtime
