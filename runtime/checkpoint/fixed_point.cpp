// The strategy of ebb_fixed_point. At its limit the state obeys u = G(u, p), and each iteration
// states that same identity. So the last few iterations are taped once and reversed again and
// again. Each time some of the state's adjoint passes to the parameters, until none is left.
//
// The state is what the loop writes. The taped iterations must be a whole period of the pointers in
// it, so that each address means the same at both of their ends.
//
// A second-order request needs the limit's tangent too. The loop does not wait for that, and from a
// good first guess it ends long before. So the last iterations are replayed until it has settled.
#include "runtime/checkpoint/iterates.h"
#include "runtime/checkpoint/loop.h"
#include "runtime/derivatives.h"
#include "runtime/error.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {
namespace {

/// A multiple of the usual periods.
constexpr Step LongestPeriod = 12;

/// The words of the state that point to mapped memory, each with its address, in order.
using Pointers = std::vector<std::pair<const intptr_t *, intptr_t>>;

Pointers findPointers(const std::vector<Range> &state, const std::vector<Range> &mappings) {
  Pointers pointers;
  forEach<intptr_t>(state, [&](const intptr_t *word) {
    if (*word < mappings.front().begin || *word >= mappings.back().end)
      return;
    if (*word <= std::ranges::upper_bound(mappings, *word, {}, &Range::begin)[-1].end)
      pointers.emplace_back(word, *word);
  });
  return pointers;
}

uint64_t countDifferences(const Pointers &a, const Pointers &b) {
  Pointers different;
  std::ranges::set_symmetric_difference(a, b, std::back_inserter(different));
  return different.size();
}

class FixedPoint final : public Strategy {
public:
  explicit FixedPoint(Loop &loop) : loop(loop), tolerance(loop.body.header->tolerance) {
    checkMarker(*loop.body.header);
  }

  /// Two snapshots leapfrog, so that the earlier one is at least the longest period from the end.
  bool beforeStep(Step step) override {
    if (step == 1)
      loop.dropTapes();
    if (step % LongestPeriod != 0)
      return false;
    if (start > 0)
      loop.snapshots.discard(start);
    start = step - LongestPeriod;
    loop.records.forgetBefore(start);
    loop.store(step);
    return false;
  }

  void firstRunEnded() override {
    state = loop.written->ranges();
    last = loop.length() - 1;
    loop.dropTapes();
    if (carriesTangents())
      settleTangents();
  }

  void reverse() override {
    loop.written.reset();
    AdjointIterate adjoints(state, *loop.peers);
    adjoints.measure();
    std::vector<Step> periods = findPeriods();
    // The last iteration may leave the loop halfway, and so is reversed only once.
    tape(last, last + 1);
    loop.reverseTapes();
    loop.dropTapes();
    double left = iterate(adjoints, periods.front());
    if (!(left <= tolerance) && periods.size() > 1)
      left = iterate(adjoints, periods.back());
    if (!(left <= tolerance))
      fail("the adjoint iteration of ebb_fixed_point does not converge: it stalls at %.3g of its "
           "start, and the tolerance is %g. The loop must converge, and must not sum or set "
           "anything else that the result depends on. Otherwise use a checkpoint marker.",
           left, tolerance);
    // The limit does not depend on the first guess.
    for (Range range : state)
      clearDerivatives(startOf(range), range.size());
  }

private:
  void goTo(Step step) {
    loop.restore(start);
    loop.replay(start, step, Sweep::Untaped);
  }

  /// The first of the steps must be a whole number of periods before the last iteration.
  void tape(Step from, Step to) {
    if (tangents)
      tangents->impose();
    loop.replay(from, to, Sweep::Taping);
  }

  /// Replays up to the last iteration. Returns the numbers of iterations before it over which the
  /// fewest pointers change, in ascending order. Some, like the end of a log, never come back.
  std::vector<Step> findPeriods() {
    Step window = std::min(last, LongestPeriod);
    std::vector<Range> mappings = readMappings();
    std::vector<Pointers> history;
    goTo(last - window);
    for (Step step = last - window; step < last; ++step) {
      history.push_back(findPointers(state, mappings));
      loop.replay(step, step + 1, Sweep::Untaped);
    }
    Pointers final = findPointers(state, mappings);
    std::vector<Step> periods;
    uint64_t fewest = UINT64_MAX;
    for (Step period = 1; period <= window; ++period) {
      uint64_t changed = countDifferences(history[window - period], final);
      loop.peers->takeMaxima({&changed, 1});
      if (changed < fewest)
        periods.clear();
      if (changed <= fewest)
        periods.push_back(period);
      fewest = std::min(fewest, changed);
    }
    if (fewest > 0 && window < 4)
      failAsTooShort(last + 1);
    // Buffers may also take turns by an index, most often two of them.
    if (periods.size() > 1 && periods.front() == 1)
      periods.erase(periods.begin());
    return periods;
  }

  /// Repeats a sweep over a period, until the figure that it returns has fallen to the tolerance or
  /// has stopped falling. Returns the last figure.
  template <class Function> double repeat(Step period, double figure, Function sweep) const {
    const Step patience = std::max<Step>(2 * last, 1000);
    double lowest = figure;
    for (Step idle = 0; figure > tolerance && idle < patience; idle += period) {
      figure = sweep();
      if (figure < 0.999 * lowest)
        lowest = figure, idle = 0;
    }
    return figure;
  }

  double iterate(AdjointIterate &adjoints, Step period) {
    goTo(last - period);
    tape(last - period, last);
    double left = repeat(period, adjoints.measure(), [&] {
      loop.reverseTapes();
      return adjoints.measure();
    });
    loop.dropTapes();
    return left;
  }

  /// Leaves the primal as the first run did, since replays leave out the calls that talk to the
  /// world. A period that is too short would pass for convergence, so this takes the longest.
  void settleTangents() {
    Snapshots own(loop.state);
    own.store(last + 1);
    const Step period = findPeriods().back();
    goTo(last - period);
    own.store(last - period);
    tangents.emplace(state, *loop.peers);
    double change = repeat(period, INFINITY, [&] {
      own.restore(last - period);
      tangents->impose();
      loop.replay(last - period, last, Sweep::Untaped);
      return tangents->advance();
    });
    if (change > tolerance)
      fail("the tangent iteration of ebb_fixed_point does not converge: it still changes by %.3g, "
           "and the tolerance is %g. The loop must converge. Otherwise use a checkpoint marker.",
           change, tolerance);
    loop.replay(last, last + 1, Sweep::Untaped);
    TangentIterate onExit(state, *loop.peers);
    own.restore(last + 1);
    onExit.impose();
  }

  Loop &loop;
  const double tolerance;
  std::vector<Range> state;
  /// The step of the earlier snapshot, and the last step.
  Step start = 0, last = 0;
  /// Those of the limit, as they stand before the last iteration.
  std::optional<TangentIterate> tangents;
};

} // namespace

void failAsTooShort(Step iterations) {
  fail("the loop of ebb_fixed_point ended after %lld iteration%s, too few to differentiate its "
       "limit. Make it run at least 5.",
       static_cast<long long>(iterations), iterations == 1 ? "" : "s");
}

std::unique_ptr<Strategy> makeFixedPoint(Loop &loop) { return std::make_unique<FixedPoint>(loop); }

} // namespace ebb::runtime
