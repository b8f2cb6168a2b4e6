#include "checkpoint/runtime/steps.h"

#include "libraries/runtime/exceptions.h"
#include "runtime/error.h"
#include "runtime/journal.h"

namespace ebb::runtime {

static Outcome runStep(const Body &body, LoopPeers &peers, Step step, bool firstRun,
                       Journal &journal) {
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
  return outcome;
}

Outcome runStepFirst(const Body &body, LoopPeers &peers, Step step, Records *records) {
  Journal *outer = context().journal;
  bool again = outer && outer->replaying();
  std::string_view record = again ? outer->readNested() : std::string_view();
  Journal journal = again ? Journal(record) : Journal();
  Outcome outcome = runStep(body, peers, step, true, journal);
  journal.checkFinished();
  std::string fresh = again ? std::string() : journal.flatten();
  if (outer && !again)
    outer->writeNested(fresh);
  if (records)
    records->add(step, again ? record : fresh);
  return outcome;
}

void replayStep(const Body &body, LoopPeers &peers, Step step, Journal &journal, bool goesOn) {
  Outcome outcome = runStep(body, peers, step, false, journal);
  if (outcome.goesOn != goesOn)
    failToReplay("the loop ends at another step");
  if (outcome.exception)
    abandonException(outcome.exception);
}

void journalFloatModes() {
  FloatModes modes = FloatModes::current();
  journal(&modes, sizeof modes);
  if (replaying())
    modes.apply();
}

void checkMarker(const abi::LoopHeader &header) {
  using abi::Marker;
  auto count = static_cast<long long>(header.count);
  if (header.marker == Marker::Binomial && count < 1)
    fail("ebb_checkpoint_binomial was given %lld snapshots. Give at least 1.", count);
  if (header.marker == Marker::Periodic && count < 1)
    fail("ebb_checkpoint_periodic was given a period of %lld. Give at least 1.", count);
  if (header.marker == Marker::FixedPoint && !(header.tolerance > 0 && header.tolerance < 1))
    fail("ebb_fixed_point was given a tolerance of %g. Give one between 0 and 1, such as 1e-12.",
         header.tolerance);
}

void failAsLateFixedPoint() {
  fail("ebb_fixed_point was not reached in its loop's first iteration. Make it the first statement "
       "of the body.");
}

} // namespace ebb::runtime
