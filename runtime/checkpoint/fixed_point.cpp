// The strategy of ebb_fixed_point. At its limit the state obeys u = G(u, p), and each iteration
// states that same identity. So the last few iterations are taped once and reversed again and
// again. Each time some of the state's adjoint passes to the parameters, until none is left.
//
// The state is what the loop writes. The taped iterations must be a whole period of the pointers in
// it, so that each address means the same at both of their ends.
#include "runtime/checkpoint/loop.h"
#include "runtime/derivatives.h"
#include "runtime/error.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace ebb::runtime {
namespace {

/// A multiple of the usual periods.
constexpr Step LongestPeriod = 12;

/// Shows a function each aligned T that lies wholly in the ranges.
template <class T, class Function> void forEach(const std::vector<Range> &ranges, Function visit) {
  constexpr intptr_t Size = sizeof(T);
  for (Range range : ranges)
    for (intptr_t at = (range.begin + Size - 1) & -Size; at + Size <= range.end; at += Size)
      visit(reinterpret_cast<const T *>(at));
}

/// The bits of a double that is not negative are ordered like it, with NaN above all.
template <class Real> uint64_t largestAdjoint(Plane plane, const std::vector<Range> &ranges) {
  uint64_t largest = 0;
  forEach<Real>(ranges, [&](const Real *real) {
    largest = std::max(largest, std::bit_cast<uint64_t>(std::abs(double{*plane.of(real)})));
  });
  return largest;
}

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
  }

  void reverse() override {
    loop.written.reset();
    peak = 0;
    measure();
    std::vector<Step> periods = findPeriods();
    // The last iteration may leave the loop halfway, and so is reversed only once.
    loop.replay(last, last + 1, Sweep::Taping);
    loop.reverseTapes();
    loop.dropTapes();
    if (!iterate(periods.front()) && (periods.size() == 1 || !iterate(periods.back())))
      fail("the adjoint iteration of ebb_fixed_point does not converge: it stalls at %.3g of its "
           "start, and the tolerance is %g. The loop must converge, and must not sum or set "
           "anything else that the result depends on. Otherwise use a checkpoint marker.",
           measure() / peak, tolerance);
    // The limit does not depend on the first guess.
    for (Range range : state)
      clearDerivatives(startOf(range), range.size());
  }

private:
  /// The state's largest adjoint on any rank.
  double measure() {
    uint64_t largest = 0;
    for (Plane plane : mirror().planes)
      largest =
          std::max(largest, plane.realSize == sizeof(float) ? largestAdjoint<float>(plane, state)
                                                            : largestAdjoint<double>(plane, state));
    loop.peers->takeMaxima({&largest, 1});
    peak = std::max(peak, std::bit_cast<double>(largest));
    return std::bit_cast<double>(largest);
  }

  /// Replays up to the last iteration. Returns the numbers of iterations before it over which the
  /// fewest pointers change, in ascending order. Some, like the end of a log, never come back.
  std::vector<Step> findPeriods() {
    Step window = std::min(last, LongestPeriod);
    std::vector<Range> mappings = readMappings();
    std::vector<Pointers> history;
    loop.restore(start);
    loop.replay(start, last - window, Sweep::Untaped);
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
      fail("the loop of ebb_fixed_point ended after %lld iteration%s, too few to differentiate its "
           "limit. Make it run at least 5.",
           static_cast<long long>(last) + 1, last ? "s" : "");
    // Buffers may also take turns by an index, most often two of them.
    if (periods.size() > 1 && periods.front() == 1)
      periods.erase(periods.begin());
    return periods;
  }

  /// Returns whether the adjoint died away.
  bool iterate(Step period) {
    loop.restore(start);
    loop.replay(start, last - period, Sweep::Untaped);
    loop.replay(last - period, last, Sweep::Taping);
    const Step patience = std::max<Step>(2 * last, 1000);
    double size = measure(), lowest = size;
    for (Step idle = 0; size > tolerance * peak && idle < patience; idle += period) {
      loop.reverseTapes();
      size = measure();
      if (size < 0.999 * lowest)
        lowest = size, idle = 0;
    }
    loop.dropTapes();
    return std::isfinite(size) && size <= tolerance * peak;
  }

  Loop &loop;
  const double tolerance;
  std::vector<Range> state;
  /// The step of the earlier snapshot, and the last step.
  Step start = 0, last = 0;
  double peak = 0;
};

} // namespace

std::unique_ptr<Strategy> makeFixedPoint(Loop &loop) { return std::make_unique<FixedPoint>(loop); }

} // namespace ebb::runtime
