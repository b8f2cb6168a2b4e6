// The routines that are quicker to differentiate than to call, since they take scalars or run in
// linear time, and FFTW's allocation.
#include "libraries/stand_ins/blas/lapack.h"

#include <cmath>
#include <cstddef>
#include <malloc.h>

namespace {

/// The rotation that turns (a, b) into (r, 0). It leaves r in a, and in b a number from which the
/// rotation can be recovered.
template <class T> void rotg(T &a, T &b, T &cosine, T &sine) {
  bool firstIsLarger = std::fabs(a) > std::fabs(b);
  T r = std::hypot(a, b) * ((firstIsLarger ? a : b) < 0 ? -1 : 1);
  cosine = r == 0 ? 1 : a / r;
  sine = r == 0 ? 0 : b / r;
  b = firstIsLarger || r == 0 ? sine : cosine == 0 ? 1 : 1 / cosine;
  a = r;
}

template <class T> T &entry(T *x, int count, int step, int i) {
  return x[ptrdiff_t(step < 0 ? i + 1 - count : i) * step];
}

template <class T> T dot(bool conjugated, int n, T *x, int xStep, T *y, int yStep) {
  T sum = 0;
  for (int i = 0; i < n; ++i)
    sum += conjugateIf(conjugated, entry(x, n, xStep, i)) * entry(y, n, yStep, i);
  return sum;
}

template <class T> Real<T> asum(int n, T *x, int step) {
  Real<T> sum = 0;
  for (int i = 0; i < n && step > 0; ++i)
    sum += sumOfParts(entry(x, n, step, i));
  return sum;
}

template <class T> void scal(int n, Real<T> factor, T *x, int step) {
  for (int i = 0; i < n && step > 0; ++i)
    entry(x, n, step, i) *= factor;
}

constexpr size_t FftwAlignment = 64;

} // namespace

#define COMPLEX_DOT(p, T, kind, conjugated)                                                        \
  T p##dot##kind##_(int *n, T *x, int *incx, T *y, int *incy) {                                    \
    return dot(conjugated, integer(n), x, integer(incx), y, integer(incy));                        \
  }                                                                                                \
  void cblas_##p##dot##kind##_sub(int n, T *x, int incx, T *y, int incy, T *result) {              \
    *result = dot(conjugated, n, x, incx, y, incy);                                                \
  }

/// The routines of complex vectors that take or return a real, or return a complex number.
#define COMPLEX_VECTORS(p, T, r, R)                                                                \
  COMPLEX_DOT(p, T, c, true)                                                                       \
  COMPLEX_DOT(p, T, u, false)                                                                      \
  R cblas_##r##p##nrm2(int n, T *x, int incx) { return norm(n, &entry(x, n, incx, 0), incx); }     \
  R r##p##nrm2_(int *n, T *x, int *incx) {                                                         \
    return cblas_##r##p##nrm2(integer(n), x, integer(incx));                                       \
  }                                                                                                \
  R cblas_##r##p##asum(int n, T *x, int incx) { return asum(n, x, incx); }                         \
  R r##p##asum_(int *n, T *x, int *incx) { return asum(integer(n), x, integer(incx)); }            \
  void cblas_##p##r##scal(int n, R alpha, T *x, int incx) { scal(n, alpha, x, incx); }             \
  void p##r##scal_(int *n, R *alpha, T *x, int *incx) {                                            \
    scal(integer(n), *alpha, x, integer(incx));                                                    \
  }

#define PRECISION(p, T, fftw)                                                                      \
  void p##rotg_(T *a, T *b, T *cosine, T *sine) { rotg(*a, *b, *cosine, *sine); }                  \
  void cblas_##p##rotg(T *a, T *b, T *cosine, T *sine) { rotg(*a, *b, *cosine, *sine); }           \
  void *fftw##_malloc(size_t bytes) { return memalign(FftwAlignment, bytes); }                     \
  void *fftw##_alloc_real(size_t count) { return fftw##_malloc(count * sizeof(T)); }               \
  void *fftw##_alloc_complex(size_t count) { return fftw##_alloc_real(2 * count); }

extern "C" {
PRECISION(s, float, fftwf)
PRECISION(d, double, fftw)
COMPLEX_VECTORS(c, ComplexFloat, s, float)
COMPLEX_VECTORS(z, ComplexDouble, d, double)
}
