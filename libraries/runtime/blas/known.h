// The values that the derivative of a routine depends on. In a second-order request they come with
// their tangents, and otherwise those are zero.
#ifndef EBB_RUNTIME_LIBRARIES_BLAS_KNOWN_H
#define EBB_RUNTIME_LIBRARIES_BLAS_KNOWN_H

#include "libraries/runtime/blas/matrix.h"

namespace ebb::runtime::blas {

template <class T> struct Dual {
  T value, tangent = 0;

  Dual operator-(Dual other) const { return {value - other.value, tangent - other.tangent}; }
  Dual inverse() const { return {1 / value, tangent == 0 ? 0 : -tangent / value / value}; }
};

template <class T> struct Known {
  Matrix<T> values;
  /// Laid out like the values, or null.
  T *tangentData = nullptr;

  Matrix<T> tangents() const {
    Matrix<T> same = values;
    same.data = tangentData;
    return same;
  }
  Known t() const { return {values.t(), tangentData}; }
  Dual<T> operator()(ptrdiff_t i, ptrdiff_t j = 0) const {
    return {values(i, j), tangentData ? tangents()(i, j) : 0};
  }
};

} // namespace ebb::runtime::blas

#endif
