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

double toleranceOfChecks() {
  const bool floats = mirror().planes.size() > mirror().lanes.size();
  return hasUnorderedSums() ? 1e-3 : floats ? 1e-5 : 1e-9;
}

template <class T> double sumOf(Range range) {
  double sum = 0;
  forEach<T>({&range, 1}, [&](const T *real) { sum += *real; });
  return sum;
}

/// A block's sum may have changed in any of its reals, so it counts with the least of their
/// derivatives. That is zero if the block holds anything dead.
struct BlockErrors {
  double harm = 0, scale = 0;

  template <class T> void add(Plane plane, Range range, double first) {
    double least = HUGE_VAL, size = 0;
    forEach<T>({&range, 1}, [&](const T *real) {
      const T derivative = std::abs(*plane.of(real));
      least = std::min<double>(least, std::isnormal(derivative) ? derivative : 0);
      if (const double term = std::abs(double{*real} * derivative); std::isfinite(term))
        size += term;
    });
    if (const double error = least * std::abs(sumOf<T>(range) - first); std::isfinite(error))
      harm += error;
    scale += size;
  }
};

} // namespace

bool hasUnorderedSums() { return request().extension<UnorderedSums>().any; }

void checkReplay(std::span<const Range> ranges, const char *first, const char *replayed) {
  if (std::equal(first, first + sizeOf(ranges), replayed) || !adjointsArePlain())
    return;
  const Mirror &weights = mirror();
  const size_t planesPerLane = weights.planes.size() / weights.lanes.size();
  const double tolerance = toleranceOfChecks();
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

void Sample::addBlockSums(std::span<const Range> ranges, size_t bytes) {
  if (sizeOf(places) == sizeOf(ranges))
    return;
  const intptr_t length = Page * (1 + sizeOf(ranges) / Page * sizeof(Block) / bytes);
  for (Range range : ranges)
    for (intptr_t at = range.begin; at < range.end && range.size() >= length; at += length) {
      const Range block = {at, std::min(at + length, range.end)};
      blocks.push_back({block, sumOf<double>(block), sumOf<float>(block)});
    }
}

void Sample::checkBlocks() const {
  auto isSame = [](const Block &block) { return sumOf<double>(block.range) == block.ofDoubles; };
  if (std::ranges::all_of(blocks, isSame) || !adjointsArePlain())
    return;
  for (Plane plane : mirror().planes) {
    BlockErrors errors;
    for (const Block &block : blocks)
      plane.realSize == sizeof(float) ? errors.add<float>(plane, block.range, block.ofFloats)
                                      : errors.add<double>(plane, block.range, block.ofDoubles);
    if (errors.harm > toleranceOfChecks() * errors.scale)
      failToReplay("the checksum of its numbers differs");
  }
}

void Sample::check() const {
  checkBlocks();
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
