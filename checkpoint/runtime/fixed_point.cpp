#include "checkpoint/runtime/fixed_point.h"

#include "checkpoint/runtime/cycle.h"
#include "checkpoint/runtime/iterates.h"
#include "checkpoint/runtime/loop.h"
#include "runtime/replay/checksum.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include <cmath>

namespace ebb::runtime {
namespace {

/// How long to go round a cycle.
struct Patience {
  Step cycleLength, loopLength;

  /// Repeats a round until nothing is left, or only rounding errors are. Returns what is left if it
  /// has to give up, and otherwise zero.
  template <class Round> double repeat(Round round) const {
    constexpr Step MostRoundsOfNoise = 64;
    const Step mostIdle = std::max<Step>(2 * loopLength, 1000) / cycleLength;
    for (Step rounds = 0, idle = 0, noisy = 0;; ++rounds) {
      Verdict verdict = round();
      idle = verdict.progress ? 0 : idle + 1;
      noisy = verdict.significant ? 0 : noisy + 1;
      if (std::isinf(verdict.left))
        return verdict.left;
      if (verdict.left == 0 || noisy > MostRoundsOfNoise)
        return 0;
      if ((idle > mostIdle && verdict.significant) || rounds > 10000 * mostIdle)
        return verdict.left;
    }
  }
};

struct AdjointIteration final : Action {
  void reverse() override {
    if (replayed)
      checkReplay(state, values, replayed);
    AdjointIterate adjoints(state, values, peers, tolerance);
    adjoints.advance();
    const Recording *next = &exit;
    double left = patience.repeat([&] {
      std::exchange(next, &cycle)->reverse();
      return adjoints.advance();
    });
    if (left > 0)
      fail("the adjoint iteration of ebb_fixed_point does not converge: it stalls at %.3g of its "
           "start, and the tolerance is %g. The loop must converge, and must not sum or set "
           "anything else that the result depends on. Otherwise use a checkpoint marker.",
           left, tolerance);
    // The limit does not depend on the first guess.
    for (Range range : state)
      clearDerivatives(startOf(range), range.size());
  }

  Recording cycle, exit;
  std::span<const Range> state;
  /// The state as the loop left it, and as the taped replays did if that differs.
  const char *values = nullptr, *replayed = nullptr;
  LoopPeers *peers = nullptr;
  double tolerance = 0;
  Patience patience = {};
};

class Limit {
public:
  Limit(const Body &body, Iterations &iterations)
      : body(body), iterations(iterations), final(iterations.here()), cycle(findCycle(iterations)),
        state(iterations.log.ranges()), tolerance(body.header->tolerance) {
    // Only a rehearsal may have come to the marker.
    checkMarker(*body.header);
  }

  /// Ranks that talk in the loop replay alike, so all go through the taping if any of them tapes.
  void differentiate(bool anyTapes) {
    iterations.goTo(cycle.begin);
    const Iterations::Point start = iterations.here();
    if (carriesTangents())
      settleTangents(start);
    Recording ofCycle, ofExit;
    if (anyTapes) {
      iterations.returnTo(start);
      ofCycle.capture([&] { iterations.runTo(cycle.end, /*taping=*/true); });
    }
    if (std::exchange(iterations.log.overrulesSkips, false) || cycle.begin == iterations.last()) {
      iterations.returnTo(start);
      iterations.runTo(iterations.last());
    }
    if (tangents)
      tangents->impose();
    ofExit.capture([&] { iterations.runLast(/*taping=*/true); });
    if (sweep() == Sweep::Taping)
      recordAdjointIteration(ofCycle, ofExit);
    else
      iterations.returnTo(final);
  }

private:
  Patience patience() const { return {cycle.length(), iterations.last() + 1}; }

  void settleTangents(const Iterations::Point &start) {
    iterations.runTo(iterations.last());
    tangents.emplace(state, iterations.peers.get(), tolerance, iterations.last());
    double left = patience().repeat([&] {
      iterations.returnTo(start);
      iterations.runTo(cycle.end);
      return tangents->advance();
    });
    if (left > 0)
      fail("the tangent iteration of ebb_fixed_point does not converge: it still changes by %.3g, "
           "and the tolerance is %g. The loop must converge. Otherwise use a checkpoint marker.",
           left, tolerance);
  }

  /// Memory goes from the end of the replays to the end of the first run.
  void recordAdjointIteration(const Recording &ofCycle, const Recording &ofExit) {
    auto &action = record<AdjointIteration>();
    std::vector<char> replayed(sizeOf(state));
    gather(state, replayed.data());
    iterations.returnTo(final);
    std::span<char> values = allocateArrayOnTape<char>(replayed.size());
    gather(state, values.data());
    action.values = values.data();
    if (!std::ranges::equal(values, replayed))
      action.replayed = copyToTape<char>(replayed).data();
    action.state = copyToTape<Range>(state);
    action.cycle = ofCycle;
    action.exit = ofExit;
    action.peers = iterations.peers.get();
    action.tolerance = tolerance;
    action.patience = patience();
    if (!context().concurrent && (iterations.peers || Teammate::current))
      request().extension<Loops>().current->limits.emplace_back(body, std::move(iterations.peers));
  }

  template <class T> static std::span<T> copyToTape(std::span<const T> items) {
    std::span<T> copy = allocateArrayOnTape<T>(items.size());
    std::ranges::uninitialized_copy(items, copy);
    return copy;
  }

  const Body &body;
  Iterations &iterations;
  const Iterations::Point final;
  const Cycle cycle;
  const std::vector<Range> state;
  const double tolerance;
  std::optional<TangentIterate> tangents;
};

/// The step has run untaped, since it might have been a fixed point's.
void tapeOnlyStep(Iterations &iterations) {
  const Iterations::Point final = iterations.here();
  iterations.goTo(0);
  iterations.runLast(/*taping=*/true);
  iterations.returnTo(final);
}

} // namespace

Outcome runFixedPoint(const Body &body) {
  Iterations iterations(body);
  Outcome outcome = iterations.runFirst();
  FloatEnvironmentScope environment;
  // A recording must hear now of all that its replays will read.
  const bool anyTapes = iterations.maximum(sweep() == Sweep::Taping ||
                                           (sweep() == Sweep::Untaped && request().recorded));
  if (body.header->marker != abi::Marker::FixedPoint) {
    if (anyTapes)
      tapeOnlyStep(iterations);
  } else if (anyTapes || carriesTangents()) {
    Limit(body, iterations).differentiate(anyTapes);
  }
  return outcome;
}

} // namespace ebb::runtime
