#include "checkpoint/runtime/steps.h"

#include "libraries/runtime/exceptions.h"
#include "runtime/replay/replay.h"
#include "runtime/support/error.h"
#include "runtime/support/scoped_value.h"

namespace ebb::runtime {

/// A step may take less time than a ContextScope, and only the replay log is its own.
static Outcome runStep(const Body &body, LoopPeers &peers, Step step, bool firstRun,
                       ReplayLog &replayLog) {
  ScopedValue scope(currentContext.replayLog, &replayLog);
  Outcome outcome;
  peers.stepBegins(step, firstRun);
  try {
    outcome.goesOn = body.step();
  } catch (const Failure &) {
    throw;
  } catch (...) {
    outcome.exception = std::current_exception();
  }
  peers.stepEnds(step, firstRun);
  return outcome;
}

Outcome runStepFirst(const Body &body, LoopPeers &peers, Step step, Records *records) {
  ReplayLog *outer = context().replayLog;
  bool again = outer && outer->replaying();
  std::string_view record = again ? outer->readNested() : std::string_view();
  ReplayLog replayLog = again ? ReplayLog(record) : ReplayLog();
  Outcome outcome = runStep(body, peers, step, true, replayLog);
  replayLog.checkFinished();
  std::string fresh = again ? std::string() : replayLog.flatten();
  if (outer && !again)
    outer->writeNested(fresh);
  if (records)
    records->add(step, again ? record : fresh);
  return outcome;
}

void replayStep(const Body &body, LoopPeers &peers, Step step, ReplayLog &replayLog, bool goesOn) {
  Outcome outcome = runStep(body, peers, step, false, replayLog);
  if (outcome.goesOn != goesOn)
    failToReplay("the loop ends at another step");
  if (outcome.exception)
    abandonException(outcome.exception);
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
