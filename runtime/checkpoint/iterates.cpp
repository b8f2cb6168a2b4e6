#include "runtime/checkpoint/iterates.h"

#include "runtime/sweep.h"

#include <bit>
#include <cmath>
#include <limits>

namespace ebb::runtime {
namespace {

/// The bits of a double that is not negative are ordered like it, with NaN above all.
uint64_t rankOf(double real) { return std::bit_cast<uint64_t>(std::abs(real)); }

/// Shows a function each derivative of the state in a plane, as a float or as a double.
template <class Function>
void forEachDerivative(Plane plane, std::span<const Range> state, Function visit) {
  auto show = [&](const auto *real) { visit(*plane.of(real)); };
  plane.realSize == sizeof(float) ? forEach<float>(state, show) : forEach<double>(state, show);
}

} // namespace

double AdjointIterate::measure() {
  const Mirror &adjoints = request().adjoints;
  const size_t lanes = adjoints.lanes.size(), planesPerLane = adjoints.planes.size() / lanes;
  std::array<uint64_t, abi::MostLanes> ranks{};
  for (size_t i = 0; i < adjoints.planes.size(); ++i) {
    uint64_t highest = ranks[i / planesPerLane];
    forEachDerivative(adjoints.planes[i], state,
                      [&](double adjoint) { highest = std::max(highest, rankOf(adjoint)); });
    ranks[i / planesPerLane] = highest;
  }
  peers.takeMaxima({ranks.data(), lanes});
  double sum = 0;
  for (size_t lane = 0; lane < lanes; ++lane) {
    auto size = std::bit_cast<double>(ranks[lane]);
    peaks[lane] = std::max(peaks[lane], size);
    sum += size == 0 ? 0 : size / peaks[lane];
  }
  return sum;
}

TangentIterate::TangentIterate(std::span<const Range> state, LoopPeers &peers)
    : state(state), peers(peers) {
  for (Plane plane : request().tangents.planes) {
    for (Range range : state)
      places.push_back(plane.of(range));
    forEachDerivative(plane, state, [&](double tangent) { reals.push_back({tangent, 0}); });
  }
  copy.resize(sizeOf(places));
  gather(places, copy.data());
}

/// The loop also writes what is no part of its limit. A sum over the iterations changes by the same
/// amount each time, and the tangent of a residual's norm need not be finite. Neither counts. If
/// the result depends on such a number, the adjoint iteration fails.
double TangentIterate::advance() {
  gather(places, copy.data());
  uint64_t ranks[2] = {};
  auto &[size, change] = ranks;
  auto real = reals.begin();
  for (Plane plane : request().tangents.planes)
    forEachDerivative(plane, state, [&]<class T>(T tangent) {
      const double noise = 4 * std::numeric_limits<T>::epsilon() * largest;
      Real now = {tangent, tangent - real->value}, before = std::exchange(*real++, now);
      if (!std::isfinite(now.change))
        return;
      size = std::max(size, rankOf(now.value));
      if (std::abs(now.change - before.change) > noise)
        change = std::max(change, rankOf(now.change));
    });
  peers.takeMaxima(ranks);
  largest = std::bit_cast<double>(size);
  return change ? std::bit_cast<double>(change) / largest : 0;
}

} // namespace ebb::runtime
