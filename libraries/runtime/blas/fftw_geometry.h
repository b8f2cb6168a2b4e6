// What a plan of FFTW's does, as the arguments of its planner tell.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_FFTW_GEOMETRY_H
#define EBB_LIBRARIES_RUNTIME_BLAS_FFTW_GEOMETRY_H

#include "libraries/runtime/blas/fftw.h"

#include <functional>
#include <numeric>
#include <vector>

namespace ebb::runtime::fftw {

/// How the input or the output lies in memory. Steps are in its own elements.
struct Side {
  void *data;
  bool complex;
  /// Holds only the first half of the last axis.
  bool halved;
  std::vector<int> embedding;
  ptrdiff_t stride = 1, distance = 0;
};

struct Geometry {
  Planner::Family family;
  size_t realSize;
  std::vector<int> sizes, kinds;
  int count = 1, sign = 0;
  Side in, out;

  size_t points() const {
    return std::reduce(sizes.begin(), sizes.end(), size_t(1), std::multiplies());
  }

  /// Calls `visit(index, point, offset)` for each element of one transform. The point counts the
  /// elements of a packed array of the full size, and the offset the reals from the side's start.
  template <class Visit> void forEach(const Side &side, int transform, Visit visit) const {
    std::vector<int> index(sizes.size());
    for (size_t point = 0, end = points(); point < end; ++point) {
      ptrdiff_t offset = 0;
      for (size_t axis = 0; axis < sizes.size(); ++axis)
        offset = offset * side.embedding[axis] + index[axis];
      if (!side.halved || 2 * index.back() <= sizes.back())
        visit(index, point,
              (offset * side.stride + transform * side.distance) * (1 + side.complex));
      for (size_t axis = sizes.size(); axis-- && ++index[axis] == sizes[axis];)
        index[axis] = 0;
    }
  }

  /// The weight of an input, or with `inverse` that of an input of the inverse kind.
  double weight(const std::vector<int> &index, bool inverse) const;
  std::vector<int> inverseKinds() const;
  /// Whether the transform may use its input as scratch.
  bool destroysInput() const;
};

/// The words are those of `bracket`, and the planner's family is known.
Geometry readGeometry(const Planner &planner, void **words);

} // namespace ebb::runtime::fftw

#endif
