// The kernels call the program's own BLAS. Plain loops serve small matrices, and programs that are
// linked to a library without the Fortran names.
#include "libraries/runtime/blas/matrix.h"

#include "libraries/runtime/blas/library.h"
#include "libraries/runtime/blas/routine.h"

#include <algorithm>
#include <cstdint>

namespace ebb::runtime::blas {

extern "C" [[gnu::weak]] int idamax_(const int64_t *, const double *, const int64_t *);

namespace {

/// Below this many multiplications a call of the library costs more than it saves.
constexpr ptrdiff_t LeastForLibrary = 256;

/// A packed matrix as Fortran takes it.
struct Layout {
  template <class T> explicit Layout(const Matrix<T> &m) {
    bool transposed = m.rowStep != 1 && m.rows > 1;
    flag = transposed ? "T" : "N";
    lead = transposed ? m.columns : m.rows;
  }
  bool transposed() const { return *flag == 'T'; }
  const char *flag;
  int64_t lead;
};

template <class T> void multiplyByColumns(Matrix<T> a, Matrix<T> b, Matrix<T> c) {
  std::fill_n(c.data, c.size(), 0);
  if (a.isZero() || b.isZero())
    return;
  const LibraryRoutine gemm = gemmOf<T>();
  int64_t m = c.rows, n = c.columns, k = a.columns;
  if (gemm && std::min({m, n, k}) > 1 && ptrdiff_t(c.size()) * k >= LeastForLibrary) {
    const T one = 1;
    Layout ofA(a), ofB(b);
    return gemm(ofA.flag, ofB.flag, &m, &n, &k, &one, a.data, &ofA.lead, b.data, &ofB.lead, &one,
                c.data, &m);
  }
  for (ptrdiff_t j = 0; j < n; ++j)
    a.forEach([=](ptrdiff_t i, ptrdiff_t l) { c.data[i + j * m] += a(i, l) * b(l, j); });
}

template <class T> void substitute(Matrix<T> a, bool lower, Matrix<T> b) {
  for (ptrdiff_t j = 0; j < b.columns; ++j)
    for (ptrdiff_t step = 0; step < b.rows; ++step) {
      ptrdiff_t k = lower ? step : b.rows - 1 - step;
      if (b(k, j) == 0)
        continue;
      T known = b(k, j) /= a(k, k);
      for (ptrdiff_t i = lower ? k + 1 : 0; i < (lower ? b.rows : k); ++i)
        b(i, j) -= a(i, k) * known;
    }
}

} // namespace

template <class T> Temporary<T> multiply(Matrix<T> a, Matrix<T> b, bool byRows) {
  Temporary<T> c(a.rows, b.columns, byRows);
  if (c.byRows())
    multiplyByColumns(b.t(), a.t(), c.t());
  else
    multiplyByColumns<T>(a, b, c);
  return c;
}

template <class T> void solveTriangular(Matrix<T> a, bool lower, Matrix<T> b) {
  const LibraryRoutine trsm = trsmOf<T>();
  if (!trsm || ptrdiff_t(b.size()) * a.rows < LeastForLibrary || b.isZero())
    return substitute(a, lower, b);
  // A x = b is xᵀ Aᵀ = bᵀ.
  bool fromRight = Layout(b).transposed();
  if (fromRight)
    a = a.t(), b = b.t(), lower = !lower;
  const T one = 1;
  Layout ofA(a);
  int64_t m = b.rows, n = b.columns;
  trsm(fromRight ? "R" : "L", lower != ofA.transposed() ? "L" : "U", ofA.flag, "N", &m, &n, &one,
       a.data, &ofA.lead, b.data, &m);
}

#define INSTANTIATE(T)                                                                             \
  template Temporary<T> multiply(Matrix<T>, Matrix<T>, bool);                                      \
  template void solveTriangular(Matrix<T>, bool, Matrix<T>);
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(ComplexFloat)
INSTANTIATE(ComplexDouble)

} // namespace ebb::runtime::blas

/// The count is one in its low half, and negative as a whole, so only a narrow search finds
/// anything.
int __ebb_blas_is_wide() {
  using ebb::runtime::blas::idamax_;
  static constexpr int64_t Count = INT64_MIN + 1, Step = 1;
  static constexpr double Entry = 1;
  static const bool wide = idamax_ && idamax_(&Count, &Entry, &Step) == 0;
  return wide;
}
