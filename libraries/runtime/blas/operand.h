// A matrix in the program's memory, of which a routine may touch only a triangle.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_OPERAND_H
#define EBB_LIBRARIES_RUNTIME_BLAS_OPERAND_H

#include "libraries/runtime/blas/matrix.h"
#include "runtime/shadow/derivatives.h"

#include <algorithm>

namespace ebb::runtime::blas {

template <class T> struct Operand {
  enum Part : char { Whole, Lower, Upper };

  Matrix<T> stored;
  Part part = Whole;
  /// What is not stored mirrors what is. Otherwise it is zero.
  bool symmetric = false;
  /// The diagonal is not stored, and is one.
  bool unit = false;

  Operand triangle(bool lower, bool unit = false) const {
    return {stored, lower ? Lower : Upper, false, unit};
  }
  Operand symmetricFrom(bool lower) const { return {stored, lower ? Lower : Upper, true, false}; }
  Operand t() const {
    return {stored.t(), part == Whole ? Whole : part == Lower ? Upper : Lower, symmetric, unit};
  }
  Operand transposedIf(bool transposed) const { return transposed ? t() : *this; }

  Operand derivativesIn(const Lane &lane) const {
    Operand mirrored = *this;
    mirrored.stored.data = lane.of(stored.data);
    return mirrored;
  }

  bool stores(ptrdiff_t i, ptrdiff_t j) const {
    return i < stored.rows && j < stored.columns &&
           (part == Whole || (i == j ? !unit : (i > j) == (part == Lower)));
  }

  /// Writes out the matrix that is meant. `to` may be larger, and is padded as an identity is.
  void expandInto(Matrix<T> to, T one) const {
    if (part == Whole)
      return to.forEach([&, from = stored](ptrdiff_t i, ptrdiff_t j) { to(i, j) = from(i, j); });
    to.forEach([&](ptrdiff_t i, ptrdiff_t j) {
      to(i, j) = stores(i, j) ? stored(i, j) : symmetric ? stored(j, i) : i == j ? one : 0;
    });
  }

  /// Calls `visit(i, j, count)` for each stretch of adjacent stored entries, which starts at (i, j)
  /// and runs along a row if `stored.byRows()`.
  template <class Visit> void forEachRun(Visit visit) const {
    bool byRows = stored.byRows();
    Operand o = transposedIf(byRows);
    for (ptrdiff_t j = 0; j < o.stored.columns; ++j) {
      ptrdiff_t begin = o.part == Lower ? j + unit : 0, end = o.stored.rows;
      if (o.part == Upper)
        end = std::min(end, j + !unit);
      for (ptrdiff_t count = o.stored.rowStep == 1 ? end - begin : 1; begin < end; begin += count)
        byRows ? visit(j, begin, count) : visit(begin, j, count);
    }
  }

  /// Adds the adjoint of the matrix that is meant to those of the stored entries.
  void addAdjointsIn(const Lane &lane, Temporary<T> adjoint) const {
    if (symmetric || adjoint.byRows() != stored.byRows())
      adjoint = Temporary<T>(stored, [&](ptrdiff_t i, ptrdiff_t j) {
        return adjoint(i, j) + (symmetric && i != j ? adjoint(j, i) : 0);
      });
    forEachRun([&](ptrdiff_t i, ptrdiff_t j, ptrdiff_t count) {
      addAdjoints(lane.plane(sizeof(T)), &stored(i, j), &adjoint(i, j), count * sizeof(T));
    });
  }
};

} // namespace ebb::runtime::blas

#endif
