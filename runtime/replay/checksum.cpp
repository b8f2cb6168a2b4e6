#include "runtime/replay/checksum.h"

#include "runtime/replay/access_set.h"
#include "runtime/replay/replay_log.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/hash.h"
#include "runtime/tape/sweep.h"

#include <cmath>

namespace ebb::runtime {
namespace {

struct UnorderedSums : Extension {
  std::atomic<bool> any = false;
};

struct Checksum {
  double sum = 0, scale = 0;

  template <class T> void add(Plane plane, std::span<const Range> ranges, const char *copy) {
    for (const Range &range : ranges) {
      forEach<T>({&range, 1}, [&](const T *real) {
        const auto address = reinterpret_cast<intptr_t>(real);
        T value, derivative = *plane.of(real);
        std::memcpy(&value, copy + (address - range.begin), sizeof value);
        const double term = static_cast<double>(value) * derivative;
        if (!std::isnormal(derivative) || !std::isfinite(term))
          return;
        // Unequal weights, or what is lost in one place could turn up in another.
        sum += term * (1 + 0x1p-16 * static_cast<double>(stir(0, address) >> 48));
        scale += std::abs(term);
      });
      copy += range.size();
    }
  }
};

Checksum checksumOf(Plane plane, std::span<const Range> ranges, const char *copy) {
  Checksum checksum;
  plane.realSize == sizeof(float) ? checksum.add<float>(plane, ranges, copy)
                                  : checksum.add<double>(plane, ranges, copy);
  return checksum;
}

} // namespace

bool hasUnorderedSums() { return request().extension<UnorderedSums>().any; }

void checkReplay(std::span<const Range> ranges, const char *first, const char *replayed) {
  if (std::equal(first, first + sizeOf(ranges), replayed) || !adjointsArePlain())
    return;
  const Mirror &weights = mirror();
  const size_t planesPerLane = weights.planes.size() / weights.lanes.size();
  const double tolerance = hasUnorderedSums() ? 1e-3 : planesPerLane > 1 ? 1e-5 : 1e-9;
  for (size_t lane = 0; lane < weights.lanes.size(); ++lane) {
    double difference = 0, scale = 0;
    for (Plane plane : std::span(weights.planes).subspan(lane * planesPerLane, planesPerLane)) {
      Checksum a = checksumOf(plane, ranges, first), b = checksumOf(plane, ranges, replayed);
      difference += std::abs(a.sum - b.sum);
      scale += std::max(a.scale, b.scale);
    }
    if (difference > tolerance * scale)
      failToReplay("the checksum of its numbers differs");
  }
}

/// Small ranges are scalars such as a cost, which sum up much else. So each range gives a piece,
/// until those alone would fill the sample.
Sample::Sample(std::span<const Range> ranges, size_t bytes) {
  constexpr intptr_t Piece = 64;
  const intptr_t stride = Piece * (1 + sizeOf(ranges) / bytes);
  const size_t rangesPerPiece = 1 + ranges.size() * sizeof(Range) / bytes;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Range range = ranges[i];
    if (stride == Piece)
      append(places, range);
    else if (i % rangesPerPiece == 0 || range.size() > stride)
      for (intptr_t at = range.begin; at < range.end; at += stride)
        places.push_back({at, std::min(at + Piece, range.end)});
  }
  values.resize(sizeOf(places));
  gather(places, values.data());
}

void Sample::check() const {
  std::vector<char> now(values.size());
  gather(places, now.data());
  checkReplay(places, values.data(), now.data());
}

} // namespace ebb::runtime

void __ebb_note_unordered_sums() {
  using namespace ebb::runtime;
  if (!hasUnorderedSums())
    request().extension<UnorderedSums>().any = true;
}
