// A matrix in the program's memory, of which a routine may touch only a triangle.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_OPERAND_H
#define EBB_LIBRARIES_RUNTIME_BLAS_OPERAND_H

#include "libraries/runtime/blas/matrix.h"
#include "runtime/shadow/derivatives.h"

#include <algorithm>

namespace ebb::runtime::blas {

/// What a routine's option makes of a matrix.
struct Form {
  bool transposed = false, conjugated = false;
};

template <class T> struct Operand {
  enum Part : char { Whole, Lower, Upper };

  /// If the operand is `real`, only its shape and its steps have their meaning.
  Matrix<T> stored;
  Part part = Whole;
  /// What is not stored mirrors what is. Otherwise it is zero.
  bool symmetric = false;
  /// The diagonal is not stored, and is one.
  bool unit = false;
  /// These only matter for a complex T. A mirror image is conjugated, and the diagonal is real. The
  /// conjugate of the matrix is meant. Memory holds only real parts.
  bool hermitian = false, conjugated = false, real = false;

  Operand triangle(bool lower, bool unit = false) const {
    return {stored, lower ? Lower : Upper, false, unit, false, conjugated, real};
  }
  Operand symmetricFrom(bool lower, bool hermitian = true) const {
    return {stored, lower ? Lower : Upper, true, false, hermitian, conjugated, real};
  }
  Operand as(Form form) const {
    Operand result = *this;
    result.conjugated ^= form.conjugated;
    if (form.transposed) {
      result.stored = stored.t();
      result.part = part == Whole ? Whole : part == Lower ? Upper : Lower;
    }
    return result;
  }
  Operand t() const { return as({true, false}); }
  Operand h() const { return as({true, true}); }
  Operand transposedIf(bool transposed) const { return as({transposed, false}); }

  /// Some rows and columns of a whole matrix, from the given entry on.
  Operand block(ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t i = 0, ptrdiff_t j = 0) const {
    Operand result = *this;
    result.stored = {reinterpret_cast<T *>(address(i, j)), rows, columns, stored.rowStep,
                     stored.columnStep};
    return result;
  }

  size_t entryBytes() const { return onlyReal() ? sizeof(Real<T>) : sizeof(T); }
  char *address(ptrdiff_t i, ptrdiff_t j) const {
    return reinterpret_cast<char *>(stored.data) +
           (i * stored.rowStep + j * stored.columnStep) * static_cast<ptrdiff_t>(entryBytes());
  }
  T get(ptrdiff_t i, ptrdiff_t j) const {
    return onlyReal() ? *reinterpret_cast<Real<T> *>(address(i, j))
                      : conjugateIf(conjugated, stored(i, j));
  }
  void set(ptrdiff_t i, ptrdiff_t j, T value) const {
    if (onlyReal())
      *reinterpret_cast<Real<T> *>(address(i, j)) = realPart(value);
    else
      stored(i, j) = conjugateIf(conjugated, value);
  }

  Operand derivativesIn(const Lane &lane) const {
    Operand mirrored = *this;
    mirrored.stored.data = lane.plane(sizeof(Real<T>)).of(stored.data);
    return mirrored;
  }

  bool stores(ptrdiff_t i, ptrdiff_t j) const {
    return i < stored.rows && j < stored.columns &&
           (part == Whole || (i == j ? !unit : (i > j) == (part == Lower)));
  }

  /// Writes out the matrix that is meant. `to` may be larger, and is padded as an identity is.
  void expandInto(Matrix<T> to, T one) const {
    if (part == Whole)
      return to.forEach([&, from = *this](ptrdiff_t i, ptrdiff_t j) { to(i, j) = from.get(i, j); });
    to.forEach([&](ptrdiff_t i, ptrdiff_t j) {
      to(i, j) = hermitian && i == j ? realPart(get(i, j))
                 : stores(i, j)      ? get(i, j)
                 : symmetric         ? conjugateIf(hermitian, get(j, i))
                 : i == j            ? one
                                     : 0;
    });
  }

  /// Calls `visit(i, j, bytes)` for each stretch of adjacent stored entries, which starts at (i, j)
  /// and runs along a row if `stored.byRows()`.
  template <class Visit> void forEachRun(Visit visit) const {
    bool byRows = stored.byRows();
    Operand o = transposedIf(byRows);
    for (ptrdiff_t j = 0; j < o.stored.columns; ++j) {
      ptrdiff_t begin = o.part == Lower ? j + unit : 0, end = o.stored.rows;
      if (o.part == Upper)
        end = std::min(end, j + !unit);
      for (ptrdiff_t count = o.stored.rowStep == 1 ? end - begin : 1; begin < end; begin += count)
        byRows ? visit(j, begin, count * entryBytes()) : visit(begin, j, count * entryBytes());
    }
  }

  /// Adds the adjoint of the matrix that is meant, as linear.h has it, to those of the stored
  /// entries.
  void addAdjointsIn(const Lane &lane, Temporary<T> adjoint) const {
    Operand packed = {adjoint};
    if (IsComplex<T> || symmetric || adjoint.byRows() != stored.byRows()) {
      Temporary<T> folded(stored.rows, stored.columns, stored.byRows());
      packed = {.stored = folded, .conjugated = !conjugated, .real = real};
      stored.forEach([&](ptrdiff_t i, ptrdiff_t j) {
        T image = symmetric && i != j ? conjugateIf(hermitian, adjoint(j, i)) : 0;
        packed.set(i, j, hermitian && i == j ? realPart(adjoint(i, j)) : adjoint(i, j) + image);
      });
      adjoint = std::move(folded);
    }
    forEachRun([&](ptrdiff_t i, ptrdiff_t j, size_t bytes) {
      addAdjoints(lane.plane(sizeof(Real<T>)), address(i, j), packed.address(i, j), bytes);
    });
  }

private:
  bool onlyReal() const { return IsComplex<T> && real; }
};

} // namespace ebb::runtime::blas

#endif
