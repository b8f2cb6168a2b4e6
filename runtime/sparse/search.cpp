#include "runtime/sparse/search.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {

Search::Search(const Side &inputs, const Side &outputs, size_t firstColumn, size_t columns)
    : inputs(inputs), outputs(outputs), firstColumn(firstColumn) {
  while ((columns - 1) >> shift)
    shift += PartBits;
  for (size_t row = 0; row < outputs.size(); ++row) {
    pattern.columns.push_back(0);
    pattern.endRow();
  }
  beginLevel();
}

void Search::beginLevel() {
  size_t roundedUp = firstColumn + (size_t{1} << shift) - 1;
  colouring.emplace(pattern, roundedUp >> shift, (firstColumn + inputs.size()) >> shift);
  found.assign(pattern.columns.size(), 0);
  done = 0;
}

void Search::seed(std::span<const Lane> lanes) const {
  inputs.forParts([&](auto values, size_t first) {
    auto derivatives = derivativesOf(values, lanes);
    for (size_t i = 0; i < values.size(); ++i) {
      size_t column = firstColumn + first + i, part = (column >> (shift - PartBits)) % Parts;
      size_t lane = colouring->of(column >> shift) * LanesPerColour + part * LanesPerPart - done;
      if (lane < lanes.size())
        derivatives[lane][i] = NAN;
      if (lane + 1 < lanes.size())
        derivatives[lane + 1][i] = 1 + static_cast<int64_t>(randomBitsOf(column) >> 12) * 0x1p-52;
    }
  });
}

void Search::read(std::span<const Lane> lanes) {
  outputs.forParts([&](auto values, size_t first) {
    auto derivatives = derivativesOf(values, lanes);
    for (size_t i = 0; i < values.size(); ++i)
      for (size_t k = pattern.starts[first + i]; k < pattern.starts[first + i + 1]; ++k) {
        size_t firstLane = colouring->of(pattern.columns[k]) * LanesPerColour;
        size_t end = std::min(firstLane + LanesPerColour, done + lanes.size());
        for (size_t lane = std::max(firstLane, done); lane < end; ++lane)
          found[k] |= (derivatives[lane - done][i] != 0) << (lane - firstLane) / LanesPerPart;
      }
  });
  done += lanes.size();
  if (done >= colouring->count() * LanesPerColour)
    endLevel();
}

void Search::endLevel() {
  Pattern finer;
  for (size_t row = 0; row < pattern.rows(); ++row) {
    for (size_t k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k)
      for (unsigned part = 0; part < Parts; ++part)
        if (found[k] >> part & 1)
          finer.columns.push_back(pattern.columns[k] * Parts + part);
    finer.endRow();
  }
  pattern = std::move(finer);
  if (shift -= PartBits)
    beginLevel();
}

} // namespace ebb::runtime
