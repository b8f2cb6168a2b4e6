// The markers of ebb.h, and the call that takes the place of their loop in reverse mode.
#include "ebb/ebb.h"

#include "runtime/callback.h"
#include "runtime/checkpoint/interface.h"
#include "runtime/checkpoint/loop.h"
#include "runtime/error.h"

using namespace ebb::runtime;
using ebb::abi::LoopHeader;
using ebb::abi::Marker;

void ebb::runtime::checkMarker(const LoopHeader &header) {
  auto count = static_cast<long long>(header.count);
  if (header.marker == Marker::Binomial && count < 1)
    fail("ebb_checkpoint_binomial was given %lld snapshots. Give at least 1.", count);
  if (header.marker == Marker::Periodic && count < 1)
    fail("ebb_checkpoint_periodic was given a period of %lld. Give at least 1.", count);
  if (header.marker == Marker::FixedPoint && !(header.tolerance > 0 && header.tolerance < 1))
    fail("ebb_fixed_point was given a tolerance of %g. Give one between 0 and 1, such as 1e-12.",
         header.tolerance);
}

/// Forward mode needs no markers, but a mistake in one should not wait for the first gradient.
static void passMarker(Marker marker, int64_t count, double tolerance = 0) {
  if (sweep() != Sweep::None)
    checkMarker({marker, count, tolerance, 0});
}

void ebb_checkpoint_binomial(int snapshots) { passMarker(Marker::Binomial, snapshots); }
void ebb_checkpoint_periodic(int period) { passMarker(Marker::Periodic, period); }
void ebb_checkpoint_within(size_t) {}
void ebb_fixed_point(double tolerance) { passMarker(Marker::FixedPoint, 0, tolerance); }

/// With two iterations there is a loop left, whose strategy judges whether they are enough. Forward
/// mode differentiates the iterations as they run.
void __ebb_check_iterations(int64_t count, int mayBeNone) {
  bool reverses = sweep() == Sweep::Taping || sweep() == Sweep::Untaped;
  if (reverses && (count == 1 || (count == 0 && !mayBeNone)))
    failAsTooShort(count);
}

static thread_local std::exception_ptr endOfLoop;

static std::exception_ptr runMarked(const Body &body, bool mayBeFixedPoint) {
  if (sweep() != Sweep::Taping)
    return mayBeFixedPoint && request().secondOrder() ? Loop(body).runFirst(mayBeFixedPoint)
                                                      : advanceLoop(body);
  Siblings &siblings = *request().extension<Loops>().current;
  Loop *loop = siblings.loops.emplace_back(std::make_unique<Loop>(body)).get();
  onReverse([loop] { loop->reverse(); });
  return loop->runFirst(mayBeFixedPoint);
}

/// While other threads change the state it cannot be copied, so steps run as in any other loop. But
/// once one of them has met the whole team, the team can run the rest as one.
static void runAmongThreads(const Body &body, bool mayBeFixedPoint) {
  Teammate *mate = Teammate::current;
  const uint64_t barriers = mate ? mate->barriersPassed() : 0;
  bool repeated = false;
  for (; body.step(); repeated = true)
    if (mate && mate->barriersPassed() != barriers)
      return mate->runTogether(body, [&](const Body &all) { runMarked(all, mayBeFixedPoint); });
  checkMarker(*body.header);
  static std::atomic_flag warned;
  if (repeated && body.header->marker != Marker::None && !warned.test_and_set())
    inform("warning: a marked loop is taped in full, because other threads do something else "
           "meanwhile. Mark a loop that the whole team runs, or one outside the parallel region.");
}

void __ebb_run_loop(ebb::abi::StepFunction *step, LoopHeader *header, int mayBeFixedPoint) {
  Body body = {[=] { return call(step, header) != 0; }, header};
  if (!context().concurrent) {
    endOfLoop = runMarked(body, mayBeFixedPoint);
    return;
  }
  try {
    runAmongThreads(body, mayBeFixedPoint);
  } catch (...) {
    endOfLoop = std::current_exception();
  }
}

void __ebb_rethrow_from_loop() { std::rethrow_exception(std::exchange(endOfLoop, nullptr)); }
