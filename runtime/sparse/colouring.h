// Colours for the columns of a matrix, such that no row has two of one colour. One lane can then
// carry all columns of a colour.
//
// Under MPI, the columns that several ranks know of are coloured first, by all ranks alike. Each
// then colours the rest of its own. So what ranks exchange grows with their boundaries alone.
#ifndef EBB_RUNTIME_SPARSE_COLOURING_H
#define EBB_RUNTIME_SPARSE_COLOURING_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ebb::runtime {

/// A rank's rows, each with its columns in ascending order.
struct Pattern {
  std::vector<size_t> starts = {0}, columns;

  size_t rows() const { return starts.size() - 1; }
  std::span<const size_t> row(size_t i) const {
    return {columns.data() + starts[i], columns.data() + starts[i + 1]};
  }
  void endRow() { starts.push_back(columns.size()); }
};

class Colouring {
public:
  /// Of a column that is in no row.
  static constexpr uint32_t None = UINT32_MAX;

  /// Collective. The columns from `first` up to `end` belong to this rank and to no other.
  Colouring(const Pattern &pattern, size_t first, size_t end);

  /// The same on all ranks.
  size_t count() const { return colours; }
  /// For a column that is in one of this rank's rows, or of which it holds a part.
  uint32_t of(size_t column) const {
    return column - first < own.size() ? own[column - first] : ofShared(column);
  }

private:
  void colourShared(const Pattern &pattern);
  size_t indexOfShared(size_t column) const;
  uint32_t ofShared(size_t column) const;

  size_t first, colours = 0;
  std::vector<size_t> shared;
  std::vector<uint32_t> own, sharedColours;
};

} // namespace ebb::runtime

#endif
