// DOT_PRODUCT and MATMUL with a real or complex result. An operand of another type is first
// converted to the result's, and a matrix with gaps in its columns is packed, so the kernels are
// few.
#include "fortran/stand_ins/numbers.h"

#include <cstdlib>
#include <cstring>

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
  if (array.type == CodeOf<T>)
    return moveElements(result, array);
  for (Index number = 0, size = array.size(); number < size; ++number)
    reinterpret_cast<T *>(result.base)[number] = valueAs<T>(array, number);
}

enum class Columns { Any, Contiguous };

template <class T> bool fits(const Descriptor &array, Columns wanted) {
  return array.type == CodeOf<T> && (wanted == Columns::Any || array.dims[0].stride == sizeof(T));
}

/// Calls a function with two arrays as arrays of T.
template <class T, class Function>
void withOperands(const Descriptor &x, const Descriptor &y, Columns wanted, Function function) {
  LocalDescriptor converted;
  const bool convertsX = !fits<T>(x, wanted), convertsY = !fits<T>(y, wanted);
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
  withOperands<T>(x, y, Columns::Any, [&](const Descriptor &left, const Descriptor &right) {
    const Line a = left.line(0, 0), b = right.line(0, 0);
    for (Index i = 0; i < a.count; ++i)
      sum += static_cast<Sum<T>>(conjugate(as<T>(a.at(i)))) * as<T>(b.at(i));
  });
  return sum;
}

/// Its columns are contiguous. A vector is a column.
template <class T> class Matrix {
public:
  explicit Matrix(const Descriptor &array)
      : rows(array.dims[0].extent), columns(array.rank == 2 ? array.dims[1].extent : 1),
        base(array.base), stride(array.rank == 2 ? array.dims[1].stride : 0) {}

  const T *column(Index number) const { return &as<T>(base + number * stride); }

  const Index rows, columns;

private:
  char *base;
  Index stride;
};

/// Each element is summed in the order of flang's own function. To add several columns at a time
/// spares the product's adjoint as many passes.
template <class T> void multiply(T *product, Matrix<T> a, Matrix<T> b) {
  constexpr Index AtATime = 4;
  const Index whole = b.rows - b.rows % AtATime;
  std::memset(product, 0, a.rows * b.columns * sizeof(T));
  auto addColumns = [&]<Index Count>(Index first, Index end) {
    for (Index j = 0; j < b.columns; ++j)
      for (Index k = first; k < end; k += Count) {
        T *sums = product + j * a.rows;
        const T *factors = b.column(j) + k;
        for (Index i = 0; i < a.rows; ++i)
#pragma unroll
          for (Index next = 0; next < Count; ++next)
            sums[i] += a.column(k + next)[i] * factors[next];
      }
  };
  addColumns.template operator()<AtATime>(0, whole);
  addColumns.template operator()<1>(whole, b.rows);
}

template <class T> void multiplyTransposed(T *product, Matrix<T> a, Matrix<T> b) {
  for (Index j = 0; j < b.columns; ++j)
    for (Index i = 0; i < a.columns; ++i) {
      T sum = 0;
      for (Index k = 0; k < a.rows; ++k)
        sum += a.column(i)[k] * b.column(j)[k];
      product[j * a.columns + i] = sum;
    }
}

template <class T>
[[gnu::noinline]] void matmul(Descriptor &result, const Descriptor &x, const Descriptor &y,
                              bool transposesX, const char *file, int line) {
  const Matrix<T> a(x), b(y);
  transposesX |= x.rank == 1;
  require((transposesX ? a.rows : a.columns) == b.rows, "MATMUL's arguments do not conform", file,
          line);
  const Index extents[] = {transposesX ? a.columns : a.rows, b.columns};
  allocateLike(result, x, x.rank + y.rank - 2, extents + (x.rank == 1));
  T *product = reinterpret_cast<T *>(result.base);
  transposesX ? multiplyTransposed(product, a, b) : multiply(product, a, b);
}

template <class X, class Y>
void matmulOf(Descriptor &result, const Descriptor &x, const Descriptor &y, bool transposesX,
              const char *file, int line) {
  using T = decltype(X() * Y());
  withOperands<T>(x, y, Columns::Contiguous, [&](const Descriptor &left, const Descriptor &right) {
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
