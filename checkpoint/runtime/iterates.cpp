#include "checkpoint/runtime/iterates.h"

#include "runtime/replay/access_set.h"
#include "runtime/requests/poison.h"
#include "runtime/tape/sweep.h"

#include <bit>
#include <cmath>
#include <limits>

namespace ebb::runtime {
namespace {

/// No choice of units puts two reals this far apart. The front of a wave that dies out on its way
/// does get this small, and need not be followed further.
constexpr double Negligible = 1e-50;

/// Whether a size is a new low since its last peak, or the first of its real.
bool comesCloser(double size, double &lowest) {
  bool closer = lowest == 0 || size < 0.999 * lowest;
  if (closer)
    lowest = size;
  return closer;
}

} // namespace

template <class Function> void Iterate::forEachReal(Function visit) const {
  const size_t planesPerLane = mirror.planes.size() / mirror.lanes.size();
  for (size_t i = 0; i < mirror.planes.size(); ++i) {
    const Plane plane = mirror.planes[i];
    const size_t lane = i / planesPerLane;
    size_t offset = 0;
    for (const Range &range : state) {
      auto show = [&](const auto *real) {
        visit(*plane.of(real), lane, offset + reinterpret_cast<intptr_t>(real) - range.begin);
      };
      plane.realSize == sizeof(float) ? forEach<float>({&range, 1}, show)
                                      : forEach<double>({&range, 1}, show);
      offset += range.size();
    }
  }
}

size_t Iterate::countReals() const {
  size_t count = 0;
  forEachReal([&](double, size_t, size_t) { ++count; });
  return count;
}

/// The bits of a double that is not negative are ordered like it.
void Iterate::pool(Scales &scales) const {
  if (!peers)
    return;
  auto bits = std::bit_cast<std::array<uint64_t, abi::MostLanes>>(scales);
  peers->takeMaxima(bits);
  scales = std::bit_cast<Scales>(bits);
}

Verdict Iterate::pool(Verdict verdict) const {
  Scales numbers = {verdict.left, 1.0 * verdict.progress, 1.0 * verdict.significant};
  pool(numbers);
  return {numbers[0], numbers[1] != 0, numbers[2] != 0};
}

AdjointIterate::AdjointIterate(std::span<const Range> state, const char *values, LoopPeers *peers,
                               double tolerance)
    : Iterate(request().adjoints, state, peers, tolerance), values(values), reals(countReals()) {}

/// An adjoint that stays belongs to a number that the cycle does not renew. If that is a frozen
/// Jacobian or the like, the limit does not depend on it, and the adjoint is as small as the
/// residual. It must be so both as it stands and times its value, which is free of units.
Verdict AdjointIterate::advance() {
  const double residual = std::max(tolerance, 1e-8);
  const Scales before = largest, effectBefore = largestEffect;
  Verdict verdict = {.significant = true};
  auto next = reals.begin();
  forEachReal([&]<class T>(T adjoint, size_t lane, size_t offset) {
    Real &real = *next++;
    const double size = std::abs(adjoint), change = adjoint - std::exchange(real.adjoint, adjoint);
    if (size < std::numeric_limits<T>::min() || size <= tolerance * real.peak ||
        size < Negligible * before[lane])
      return;
    T value;
    std::memcpy(&value, values + offset, sizeof value);
    const double effect = std::isfinite(value) ? size * std::abs(value) : 0;
    if (std::abs(change) <= 1e-10 * size && size <= 100 * residual * before[lane] &&
        effect <= residual * effectBefore[lane])
      return;
    largest[lane] = std::max(largest[lane], size);
    largestEffect[lane] = std::max(largestEffect[lane], effect);
    verdict.progress |= comesCloser(size, real.lowest);
    if (size > real.peak)
      real.peak = real.lowest = size;
    verdict.left = std::max(verdict.left, std::isfinite(size) ? size / real.peak : HUGE_VAL);
  });
  pool(largest);
  pool(largestEffect);
  return pool(verdict);
}

TangentIterate::TangentIterate(std::span<const Range> state, LoopPeers *peers, double tolerance,
                               int64_t steps)
    : Iterate(request().tangents, state, peers, tolerance), steps(steps) {
  reals.reserve(countReals());
  forEachReal([&](double tangent, size_t, size_t) {
    reals.push_back({tangent, tangent, std::isfinite(tangent) ? std::abs(tangent) : 0});
  });
}

Verdict TangentIterate::advance() {
  ++rounds;
  const Scales before = largest;
  Verdict verdict;
  auto next = reals.begin();
  forEachReal([&](auto &tangent, size_t lane, size_t) {
    Real &real = *next++;
    advance(real, tangent, before[lane], verdict);
    largest[lane] = std::max(largest[lane], real.peak);
  });
  pool(largest);
  return pool(verdict);
}

/// A tangent that should be zero, such as that of a residual, holds only the rounding errors of
/// others, and would never settle on its own scale. But it does once those stop changing. So a
/// change that is within the tolerance is taken back.
template <class T>
void TangentIterate::advance(Real &real, T &tangent, double scale, Verdict &verdict) const {
  constexpr double Epsilon = std::numeric_limits<T>::epsilon();
  constexpr int32_t NoAccident = 12;
  const double change = tangent - real.tangent, size = std::abs(change);
  // The tangent of a residual's norm need not be finite.
  if (!std::isfinite(change)) {
    if (std::isfinite(real.tangent) && real.peak > std::sqrt(std::numeric_limits<T>::max()))
      verdict.left = HUGE_VAL;
    else if (std::isfinite(tangent))
      verdict.left = std::max(verdict.left, 1.0);
    real.tangent = tangent;
    return;
  }
  real.peak = std::max<double>(real.peak, std::abs(tangent));
  // The slower the iteration, the more is still to come after a small change.
  const double noise = 4 * Epsilon * real.peak;
  const bool moves = size > std::max(noise, tolerance / (steps + rounds) * real.peak) &&
                     size >= std::max<double>(Negligible * scale, std::numeric_limits<T>::min());
  const double previous = std::exchange(real.change, moves ? change : 0);
  if (moves)
    real.tangent = tangent;
  else
    tangent = static_cast<T>(real.tangent);
  const bool same = std::abs(change - previous) <= noise && size > std::sqrt(Epsilon) * real.peak;
  const bool stopsDead = !moves && real.steady > 0;
  real.steady = moves && same ? real.steady + 1 : 0;
  if ((!moves && !stopsDead) || drifts(real))
    return;
  real.falling = size < std::abs(previous)   ? std::max(real.falling, 0) + 1
                 : size > std::abs(previous) ? std::min(real.falling, 0) - 1
                                             : 0;
  verdict.left = std::max(verdict.left, std::max(size, std::abs(previous)) / real.peak);
  if (size > std::sqrt(Epsilon) * scale || std::abs(real.falling) >= NoAccident) {
    verdict.significant = true;
    verdict.progress |= comesCloser(size, real.lowest) || real.falling >= NoAccident;
  }
}

/// A sum over the iterations is no part of the limit. It drifts by the same amount in each round,
/// and gets a tangent that shows in any result that uses it. Where there are adjoints, they find
/// that out, and it keeps the tangent that the program's own iterations gave it.
void TangentIterate::impose() const {
  const bool marks = !request().secondOrder();
  auto next = reals.begin();
  forEachReal([&]<class T>(T &tangent, size_t, size_t) {
    const Real &real = *next++;
    tangent = static_cast<T>(!drifts(real) ? real.tangent
                             : marks       ? std::bit_cast<double>(Unsettled)
                                           : real.first);
  });
}

} // namespace ebb::runtime
