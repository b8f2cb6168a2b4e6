// The markers of ebb.h, and the call that takes the place of their loop.
#include "ebb/ebb.h"

#include "checkpoint/runtime/abi.h"
#include "checkpoint/runtime/fixed_point.h"
#include "checkpoint/runtime/loop.h"
#include "runtime/replay/rehearsal.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/undo_log.h"
#include "runtime/requests/callback.h"
#include "runtime/support/error.h"
#include "runtime/threads/own_threads.h"

using namespace ebb::runtime;
using ebb::abi::LoopHeader;
using ebb::abi::LoopKind;
using ebb::abi::Marker;

/// Forward mode needs no checkpoints, but a mistake in one should not wait for the first gradient.
static void passMarker(Marker marker, int64_t count) {
  if (sweep() != Sweep::None)
    checkMarker({marker, count, 0, 0, 0});
}

void ebb_checkpoint_binomial(int snapshots) { passMarker(Marker::Binomial, snapshots); }
void ebb_checkpoint_periodic(int period) { passMarker(Marker::Periodic, period); }
void ebb_checkpoint_within(size_t) {}
void ebb_fixed_point(double) {}
void __ebb_fixed_point_ahead(double) {}

void __ebb_lone_fixed_point(double) {
  failAsTooShort("the compiler has found that there is only one, and has removed the loop");
}

void __ebb_check_iterations(int64_t count, int mayBeNone) {
  if (sweep() != Sweep::None && count == 0 && !mayBeNone)
    fail("the loop of ebb_fixed_point ended before it reached the marker, so there is no iteration "
         "to differentiate. Make it run at least once, and move any test of convergence that "
         "stands before it into the loop.");
}

int __ebb_overrules_skip() {
  UndoLog *log = context().undoLog;
  if (!log)
    return false;
  if (!log->skipped)
    log->skipped = true;
  return log->overrulesSkips && log->rehearsal->forced();
}

static thread_local std::exception_ptr endOfLoop;

static bool isFixedPoint(const Body &body) { return body.header->marker == Marker::FixedPoint; }

static void runPlainly(const Body &body) {
  while (body.step()) {
  }
}

static std::exception_ptr runMarked(const Body &body, LoopKind kind) {
  if (kind != LoopKind::Checkpointed)
    if (Outcome outcome = runFixedPoint(body); !outcome.goesOn)
      return outcome.exception;
  std::exception_ptr exception;
  if (sweep() == Sweep::Taping) {
    Siblings &siblings = *request().extension<Loops>().current;
    Loop *loop = siblings.loops.emplace_back(std::make_unique<Loop>(body)).get();
    onReverse([loop] { loop->reverse(); });
    exception = loop->runFirst();
  } else if (context().replayLog) {
    exception = advanceLoop(body);
  } else {
    runPlainly(body);
  }
  if (isFixedPoint(body))
    failAsLateFixedPoint();
  return exception;
}

static void runAsTeam(const Body &body, LoopKind kind) {
  Teammate::current->runTogether(body, [&](const Body &all) { runMarked(all, kind); });
}

/// While other threads change the state it cannot be copied, so steps run as in any other loop. But
/// once one of them has met the whole team, the team can run the rest as one.
static void checkpointAmongThreads(const Body &body) {
  Teammate *mate = Teammate::current;
  const uint64_t barriers = mate ? mate->barriersPassed() : 0;
  bool repeated = false;
  for (; body.step(); repeated = true)
    if (mate && mate->barriersPassed() != barriers)
      return runAsTeam(body, LoopKind::Checkpointed);
  checkMarker(*body.header);
  if (isFixedPoint(body))
    failAsLateFixedPoint();
  static std::atomic_flag warned;
  if (repeated && body.header->marker != Marker::None && sweep() != Sweep::Tangent &&
      !warned.test_and_set())
    inform("warning: a marked loop is taped in full, because other threads do something else "
           "meanwhile. Mark a loop that the whole team runs, or one outside the parallel region.");
}

/// A fixed point is the whole team's or this thread's own. If its code does not show which, the
/// first iteration does, and then counts as part of the first guess.
static std::exception_ptr iterateAmongThreads(const Body &body, LoopKind kind) {
  using Company = Teammate::Company;
  Teammate *mate = Teammate::current;
  const Company company = mate ? mate->company() : Company::NestedTeam;
  if (kind == LoopKind::FixedPointWithBarrier && company == Company::Team)
    return runAsTeam(body, kind), nullptr;
  if (kind != LoopKind::FixedPoint && company != Company::None) {
    const uint64_t barriers = mate ? mate->barriersPassed() : 0;
    const bool goesOn = body.step();
    if (isFixedPoint(body) && company == Company::NestedTeam)
      fail(
          "the loop of ebb_fixed_point stands in a nested parallel region, and may hold a barrier. "
          "Open that region inside the loop.");
    if (isFixedPoint(body) && !goesOn)
      failAsTooShort("it takes one to tell whether the whole team runs the loop");
    if (!goesOn)
      return nullptr;
    if (mate && mate->barriersPassed() != barriers)
      return runAsTeam(body, kind), nullptr;
    if (!isFixedPoint(body))
      return checkpointAmongThreads(body), nullptr;
  }
  Outcome outcome = runFixedPoint(body);
  if (outcome.goesOn)
    checkpointAmongThreads(body);
  return outcome.exception;
}

void __ebb_run_loop(ebb::abi::StepFunction *step, LoopHeader *header, LoopKind kind) {
  willChangeFloatModes();
  // A step that is run by the log of a loop around this one is none of ebb's own.
  Body body = {[=, around = context().undoLog] {
                 const UndoLog *log = context().undoLog;
                 header->forced =
                     log && log != around && log->rehearsal && log->rehearsal->forced();
                 logFloatModes();
                 ThreadScope threads("a step of a marked loop");
                 return call(step, header) != 0;
               },
               header};
  endOfLoop = nullptr;
  try {
    if (!context().concurrent)
      endOfLoop = runMarked(body, kind);
    else if (kind == LoopKind::Checkpointed)
      checkpointAmongThreads(body);
    else
      endOfLoop = iterateAmongThreads(body, kind);
  } catch (const Failure &) {
    throw;
  } catch (...) {
    endOfLoop = std::current_exception();
  }
}

void __ebb_rethrow_from_loop() { std::rethrow_exception(std::exchange(endOfLoop, nullptr)); }
