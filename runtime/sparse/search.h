// Finds which inputs each output depends on, from tangents alone.
//
// The search knows the pattern for *blocks* of neighbouring columns, at first for one block of all.
// Each level colours the blocks, cuts each into four, and seeds one quarter of all blocks of one
// colour in a lane. An output with a tangent then depends on that quarter of its only block of that
// colour. So the lanes grow with the logarithm of the number of columns.
//
// Each such probe takes two lanes. A tangent of NaN survives a partial derivative that is zero just
// here, as many are at a first guess. Random numbers pass where generated code replaces a NaN.
#ifndef EBB_RUNTIME_SPARSE_SEARCH_H
#define EBB_RUNTIME_SPARSE_SEARCH_H

#include "runtime/requests/side.h"
#include "runtime/sparse/colouring.h"

#include <optional>

namespace ebb::runtime {

/// Bits that are as good as random, and the same on all ranks. The high ones are the best.
inline uint64_t randomBitsOf(size_t column) {
  uint64_t bits = (column + 1) * 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
}

/// All functions are collective.
class Search {
public:
  /// This rank's inputs are the columns from `firstColumn` on, of so many in all.
  Search(const Side &inputs, const Side &outputs, size_t firstColumn, size_t columns);

  /// Come before and after each sweep, until the search is done.
  void seed(std::span<const Lane> lanes) const;
  void read(std::span<const Lane> lanes);
  bool isDone() const { return shift == 0 || colouring->count() == 0; }

  Pattern takePattern() { return std::move(pattern); }

private:
  static constexpr unsigned PartBits = 2, Parts = 1 << PartBits, LanesPerPart = 2;
  static constexpr size_t LanesPerColour = Parts * LanesPerPart;

  void beginLevel();
  void endLevel();

  const Side &inputs, &outputs;
  size_t firstColumn;
  /// A block has 2 to this power of columns.
  unsigned shift = PartBits;
  Pattern pattern;
  std::optional<Colouring> colouring;
  /// For each entry of the pattern, a bit for each quarter that has been found.
  std::vector<uint8_t> found;
  /// How many lanes of this level have been read.
  size_t done = 0;
};

} // namespace ebb::runtime

#endif
