// The routines that are quicker to differentiate than to call, since they take scalars or run in
// linear time, and FFTW's allocation.
#include "libraries/stand_ins/blas/integer.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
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

template <class T> struct RightSides {
  T *data;
  int count;
  ptrdiff_t rowStep, columnStep;
  T &operator()(int i, int j) const { return data[i * rowStep + j * columnStep]; }
};

/// Eliminates the entry below the diagonal in column i, after swapping the rows if it is the
/// larger. `below` is left with the second diagonal above the main one.
template <class T> void eliminate(int i, int n, T *below, T *on, T *above, RightSides<T> b) {
  bool swap = std::fabs(on[i]) < std::fabs(below[i]), hasThird = i + 2 < n;
  T factor = swap ? on[i] / below[i] : below[i] / on[i];
  auto combine = [&](T &upper, T &lower) {
    T pivot = swap ? lower : upper, other = swap ? upper : lower;
    upper = pivot;
    lower = other - factor * pivot;
  };
  if (swap)
    on[i] = below[i];
  combine(above[i], on[i + 1]);
  if (hasThird) {
    below[i] = 0;
    combine(below[i], above[i + 1]);
  }
  for (int j = 0; j < b.count; ++j)
    combine(b(i, j), b(i + 1, j));
}

/// A tridiagonal solve with partial pivoting. Returns `info`.
template <class T> int gtsv(int n, T *below, T *on, T *above, RightSides<T> b) {
  for (int i = 0; i < n; ++i) {
    if (on[i] == 0 && (i + 1 == n || below[i] == 0))
      return i + 1;
    if (i + 1 < n)
      eliminate(i, n, below, on, above, b);
  }
  for (int j = 0; j < b.count; ++j)
    for (int i = n - 1; i >= 0; --i) {
      T known = i + 1 < n ? above[i] * b(i + 1, j) : 0;
      if (i + 2 < n)
        known += below[i] * b(i + 2, j);
      b(i, j) = (b(i, j) - known) / on[i];
    }
  return n < 0 ? -1 : b.count < 0 ? -2 : 0;
}

void report(int *info, int64_t status) {
  if (__ebb_blas_is_wide())
    std::memcpy(info, &status, sizeof status);
  else
    *info = status;
}

constexpr int RowMajor = 101;
constexpr size_t FftwAlignment = 64;

} // namespace

#define LAPACKE_GTSV(name, T)                                                                      \
  int name(int layout, int n, int sides, T *below, T *on, T *above, T *b, int lead) {              \
    bool byRows = layout == RowMajor;                                                              \
    return gtsv<T>(n, below, on, above, {b, sides, byRows ? lead : 1, byRows ? 1 : lead});         \
  }

#define PRECISION(p, T, fftw)                                                                      \
  void p##rotg_(T *a, T *b, T *cosine, T *sine) { rotg(*a, *b, *cosine, *sine); }                  \
  void cblas_##p##rotg(T *a, T *b, T *cosine, T *sine) { rotg(*a, *b, *cosine, *sine); }           \
  void p##gtsv_(int *n, int *sides, T *below, T *on, T *above, T *b, int *lead, int *info) {       \
    report(info, gtsv<T>(integer(n), below, on, above, {b, integer(sides), 1, integer(lead)}));    \
  }                                                                                                \
  LAPACKE_GTSV(LAPACKE_##p##gtsv, T)                                                               \
  LAPACKE_GTSV(LAPACKE_##p##gtsv_work, T)                                                          \
  void *fftw##_malloc(size_t bytes) { return memalign(FftwAlignment, bytes); }                     \
  void *fftw##_alloc_real(size_t count) { return fftw##_malloc(count * sizeof(T)); }               \
  void *fftw##_alloc_complex(size_t count) { return fftw##_alloc_real(2 * count); }

extern "C" {
PRECISION(s, float, fftwf)
PRECISION(d, double, fftw)
}
