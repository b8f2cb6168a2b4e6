// DOT_PRODUCT and MATMUL with a real or complex result. Operands of another type are first
// converted to the result's, so each product has one kernel.
#include "fortran/stand_ins/numbers.h"

#include <cstdlib>

namespace ebb::fortran {
namespace {

template <class T> T valueAs(const Descriptor &array, Index number) {
  char *address = array.element(number);
  if (!holdsReals(array.type))
    return array.integerAt(number);
  if (array.type == TypeCode::Real4)
    return as<Real4>(address);
  if (array.type == TypeCode::Real8)
    return as<Real8>(address);
  if constexpr (IsComplex<T>)
    if (array.type == TypeCode::Complex4)
      return as<Complex4>(address);
  refuseKind();
}

template <class T> [[gnu::noinline]] void convert(Descriptor &result, const Descriptor &array) {
  establishLike(result, array, array.rank, nullptr);
  result.type = CodeOf<T>;
  result.elementBytes = sizeof(T);
  allocate(result);
  for (Index number = 0, size = array.size(); number < size; ++number)
    reinterpret_cast<T *>(result.base)[number] = valueAs<T>(array, number);
}

/// Calls a function with two arrays as arrays of T.
template <class T, class Function>
void withOperands(const Descriptor &x, const Descriptor &y, Function function) {
  LocalDescriptor converted;
  const bool convertsX = x.type != CodeOf<T>, convertsY = y.type != CodeOf<T>;
  if (convertsX)
    convert<T>(converted, x);
  LocalDescriptor alsoConverted;
  if (convertsY)
    convert<T>(alsoConverted, y);
  function(convertsX ? converted : x, convertsY ? alsoConverted : y);
  if (convertsX)
    std::free(converted.base);
  if (convertsY)
    std::free(alsoConverted.base);
}

template <class T> T conjugate(T value) {
  if constexpr (IsComplex<T>)
    return ~value;
  else
    return value;
}

template <class T>
[[gnu::noinline]] T dotProduct(const Descriptor &x, const Descriptor &y, const char *file,
                               int line) {
  require(x.size() == y.size(), "DOT_PRODUCT's arguments differ in size", file, line);
  Sum<T> sum = 0;
  withOperands<T>(x, y, [&](const Descriptor &left, const Descriptor &right) {
    const Line a = left.line(0, 0), b = right.line(0, 0);
    for (Index i = 0; i < a.count; ++i)
      sum += static_cast<Sum<T>>(conjugate(as<T>(a.at(i)))) * as<T>(b.at(i));
  });
  return sum;
}

struct Matrix {
  char *base;
  Dimension rows, columns;

  Matrix transposed() const { return {base, columns, rows}; }
  template <class T> T at(Index row, Index column) const {
    return as<T>(base + row * rows.stride + column * columns.stride);
  }
};

/// A vector is a column.
Matrix matrixOf(const Descriptor &array) {
  return {array.base, array.dims[0], array.rank == 2 ? array.dims[1] : Dimension{1, 1, 0}};
}

template <class T> void multiply(T *product, Matrix a, Matrix b) {
  const Index rows = a.rows.extent;
  for (Index j = 0; j < b.columns.extent; ++j) {
    T *column = product + j * rows;
    for (Index i = 0; i < rows; ++i)
      column[i] = 0;
    for (Index k = 0; k < b.rows.extent; ++k) {
      const T factor = b.at<T>(k, j);
      for (Index i = 0; i < rows; ++i)
        column[i] += a.at<T>(i, k) * factor;
    }
  }
}

template <class T>
[[gnu::noinline]] void matmul(Descriptor &result, const Descriptor &x, const Descriptor &y,
                              bool transposesX, const char *file, int line) {
  const Matrix a = transposesX || x.rank == 1 ? matrixOf(x).transposed() : matrixOf(x);
  const Matrix b = matrixOf(y);
  require(a.columns.extent == b.rows.extent, "MATMUL's arguments do not conform", file, line);
  const Index extents[] = {a.rows.extent, b.columns.extent};
  allocateLike(result, x, x.rank + y.rank - 2, extents + (x.rank == 1));
  multiply(reinterpret_cast<T *>(result.base), a, b);
}

template <class X, class Y>
void matmulOf(Descriptor &result, const Descriptor &x, const Descriptor &y, bool transposesX,
              const char *file, int line) {
  using T = decltype(X() * Y());
  if constexpr (std::is_same_v<X, Y>)
    matmul<T>(result, x, y, transposesX, file, line);
  else
    withOperands<T>(x, y, [&](const Descriptor &left, const Descriptor &right) {
      matmul<T>(result, left, right, transposesX, file, line);
    });
}

} // namespace

#define OPERANDS const Descriptor &x, const Descriptor &y, const char *file, int line

#define DEFINE_MATMUL(X, Y)                                                                        \
  void STAND_IN(Matmul##X##Y)(Descriptor & result, OPERANDS) {                                     \
    matmulOf<X, Y>(result, x, y, false, file, line);                                               \
  }                                                                                                \
  void STAND_IN(MatmulTranspose##X##Y)(Descriptor & result, OPERANDS) {                            \
    matmulOf<X, Y>(result, x, y, true, file, line);                                                \
  }

#define DEFINE_MATMULS(X)                                                                          \
  DEFINE_MATMUL(X, Real4)                                                                          \
  DEFINE_MATMUL(X, Real8)                                                                          \
  DEFINE_MATMUL(X, Complex4)                                                                       \
  DEFINE_MATMUL(X, Complex8)                                                                       \
  DEFINE_MATMUL(X, Integer4)                                                                       \
  DEFINE_MATMUL(X, Integer8)                                                                       \
  DEFINE_MATMUL(Integer4, X)                                                                       \
  DEFINE_MATMUL(Integer8, X)

extern "C" {
DEFINE_MATMULS(Real4)
DEFINE_MATMULS(Real8)
DEFINE_MATMULS(Complex4)
DEFINE_MATMULS(Complex8)
DEFINE_MATMUL(Real10, Real10)

Real4 STAND_IN(DotProductReal4)(OPERANDS) { return dotProduct<Real4>(x, y, file, line); }
Real8 STAND_IN(DotProductReal8)(OPERANDS) { return dotProduct<Real8>(x, y, file, line); }
Real10 STAND_IN(DotProductReal10)(OPERANDS) { return dotProduct<Real10>(x, y, file, line); }

void STAND_IN(CppDotProductComplex4)(Complex4 &result, OPERANDS) {
  result = dotProduct<Complex4>(x, y, file, line);
}
void STAND_IN(CppDotProductComplex8)(Complex8 &result, OPERANDS) {
  result = dotProduct<Complex8>(x, y, file, line);
}
}

} // namespace ebb::fortran
