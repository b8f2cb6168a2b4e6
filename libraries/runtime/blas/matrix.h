// Strided matrices, and the two kernels that all the derivatives are made of.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_MATRIX_H
#define EBB_LIBRARIES_RUNTIME_BLAS_MATRIX_H

#include "libraries/runtime/blas/scalar.h"

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace ebb::runtime::blas {

/// A view. A vector is a column, and a scalar has one entry.
template <class T> struct Matrix {
  T *data;
  ptrdiff_t rows, columns, rowStep, columnStep;

  static Matrix packed(T *data, ptrdiff_t rows, ptrdiff_t columns, bool byRows) {
    return {data, rows, columns, byRows ? columns : 1, byRows ? 1 : rows};
  }

  T &operator()(ptrdiff_t i, ptrdiff_t j) const { return data[i * rowStep + j * columnStep]; }
  size_t size() const { return rows * columns; }
  bool empty() const { return !rows || !columns; }
  Matrix t() const { return {data, columns, rows, columnStep, rowStep}; }

  /// Whether it is quickest to walk along the rows.
  bool byRows() const {
    return rows == 1 || (columns > 1 && std::abs(columnStep) < std::abs(rowStep));
  }

  template <class Visit> void forEach(Visit visit) const {
    if (byRows())
      for (ptrdiff_t i = 0; i < rows; ++i)
        for (ptrdiff_t j = 0; j < columns; ++j)
          visit(i, j);
    else
      for (ptrdiff_t j = 0; j < columns; ++j)
        for (ptrdiff_t i = 0; i < rows; ++i)
          visit(i, j);
  }

  bool isZero() const {
    Matrix m = byRows() ? t() : *this;
    for (ptrdiff_t j = 0; j < m.columns; ++j)
      for (ptrdiff_t i = 0; i < m.rows; ++i)
        if (m(i, j) != 0)
          return false;
    return true;
  }
};

/// A packed matrix that owns its entries.
template <class T> class Temporary : public Matrix<T> {
public:
  /// The entries are left undefined.
  Temporary(ptrdiff_t rows, ptrdiff_t columns, bool byRows)
      : Matrix<T>(Matrix<T>::packed(new T[rows * columns], rows, columns, byRows)),
        entries(this->data) {}

  /// A matrix like another, with the entries `entry(i, j)`.
  template <class Entry>
  Temporary(const Matrix<T> &like, Entry entry)
      : Temporary(like.rows, like.columns, like.byRows()) {
    like.forEach(
        [&, self = Matrix<T>(*this)](ptrdiff_t i, ptrdiff_t j) { self(i, j) = entry(i, j); });
  }

  static Temporary copyOf(const Matrix<T> &m) { return {m, m}; }

  Temporary transposed() && {
    static_cast<Matrix<T> &>(*this) = this->t();
    return std::move(*this);
  }

private:
  std::unique_ptr<T[]> entries;
};

/// a b, for packed matrices. A factor of zero annihilates an infinite one.
template <class T> Temporary<T> multiply(Matrix<T> a, Matrix<T> b, bool byRows);

/// Overwrites b with a⁻¹ b, for packed matrices, of which the first is triangular.
template <class T> void solveTriangular(Matrix<T> a, bool lower, Matrix<T> b);

// The values that the derivative of a routine depends on. In a second-order request they come with
// their tangents, and otherwise those are zero.

template <class T> struct Dual {
  T value, tangent = 0;

  Dual operator+(Dual other) const { return {value + other.value, tangent + other.tangent}; }
  Dual operator*(Dual other) const {
    return {value * other.value, tangent * other.value + value * other.tangent};
  }
  Dual operator-(Dual other) const { return {value - other.value, tangent - other.tangent}; }
  Dual inverse() const { return {1 / value, tangent == 0 ? 0 : -tangent / value / value}; }
};

template <class T> struct Known {
  Matrix<T> values;
  /// Laid out like the values, or null.
  T *tangentData = nullptr;
  /// The conjugate of both is meant.
  bool conjugated = false;

  Matrix<T> tangents() const {
    Matrix<T> same = values;
    same.data = tangentData;
    return same;
  }
  Known t() const { return {values.t(), tangentData, conjugated}; }
  Known conj() const { return {values, tangentData, IsComplex<T> && !conjugated}; }
  Known h() const { return t().conj(); }
  Dual<T> operator()(ptrdiff_t i, ptrdiff_t j = 0) const {
    return {conjugateIf(conjugated, values(i, j)),
            tangentData ? conjugateIf(conjugated, tangents()(i, j)) : 0};
  }
};

} // namespace ebb::runtime::blas

#endif
