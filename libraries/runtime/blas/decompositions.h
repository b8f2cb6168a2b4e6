// What a derivative needs of a matrix, and the program has not asked LAPACK for. These call the
// program's own library, and stop the program if that fails. Their results lie by columns.
#ifndef EBB_LIBRARIES_RUNTIME_BLAS_DECOMPOSITIONS_H
#define EBB_LIBRARIES_RUNTIME_BLAS_DECOMPOSITIONS_H

#include "libraries/runtime/blas/matrix.h"

namespace ebb::runtime::blas {

template <class T> struct Decompositions {
  static void invert(Matrix<T> a, Matrix<T> inverse);
  /// Of a Hermitian matrix, in ascending order. The values are a column.
  static void findEigenvectors(Matrix<T> a, Matrix<T> values, Matrix<T> vectors);
  /// Of any matrix, for a complex T.
  static void findRightEigenvectors(Matrix<T> a, Matrix<T> values, Matrix<T> vectors);
  /// A = U S Vᴴ, with as many columns in U and V as there are singular values.
  static void findSingularVectors(Matrix<T> a, Matrix<T> u, Matrix<T> values, Matrix<T> v);
};

} // namespace ebb::runtime::blas

#endif
