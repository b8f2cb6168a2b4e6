// Solves with banded, tridiagonal and packed matrices. They leave the factors and the pivots that
// LAPACK does, so a matrix may be factored before the request. A rule would need the matrix in
// full.
#include "libraries/stand_ins/blas/lapack.h"

namespace {

/// Eliminates the entry below the diagonal in column i, after swapping the rows if it is the
/// larger. `below` is left with the second diagonal above the main one.
template <class T> void eliminate(int i, int n, T *below, T *on, T *above, View<T> b, int sides) {
  bool swap = sumOfParts(on[i]) < sumOfParts(below[i]), hasThird = i + 2 < n;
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
  for (int j = 0; j < sides; ++j)
    combine(b(i, j), b(i + 1, j));
}

/// A tridiagonal solve with partial pivoting. Returns `info`.
template <class T> int gtsv(int n, int sides, T *below, T *on, T *above, View<T> b) {
  for (int i = 0; i < n; ++i) {
    if (on[i] == 0 && (i + 1 == n || below[i] == 0))
      return i + 1;
    if (i + 1 < n)
      eliminate(i, n, below, on, above, b, sides);
  }
  for (int j = 0; j < sides; ++j)
    for (int i = n - 1; i >= 0; --i) {
      T known = i + 1 < n ? above[i] * b(i + 1, j) : 0;
      if (i + 2 < n)
        known += below[i] * b(i + 2, j);
      b(i, j) = (b(i, j) - known) / on[i];
    }
  return n < 0 ? -1 : sides < 0 ? -2 : 0;
}

/// The same elimination, which keeps its factors in `below` and the second diagonal in `second`.
template <class T> int gttrf(int n, T *below, T *on, T *above, T *second, Integers pivots) {
  int info = 0;
  for (int i = 0; i < n; ++i) {
    const bool isLast = i + 1 == n, swap = !isLast && sumOfParts(on[i]) < sumOfParts(below[i]);
    const bool isSingular = on[i] == 0 && !swap;
    pivots.set(i, i + 1 + swap);
    info = info == 0 && isSingular ? i + 1 : info;
    if (i + 2 < n)
      second[i] = 0;
    if (isLast || isSingular)
      continue;
    const T factor = swap ? on[i] / below[i] : below[i] / on[i];
    eliminate(i, n, below, on, above, View<T>{}, 0);
    if (i + 2 < n)
      second[i] = below[i];
    below[i] = factor;
  }
  return n < 0 ? -1 : info;
}

/// A = L D Lᵀ for a symmetric tridiagonal matrix. L takes the place of the entries off the
/// diagonal.
template <class T> int pttrf(int n, T *on, T *off) {
  for (int i = 0; i < n; ++i) {
    if (on[i] <= 0)
      return i + 1;
    if (i + 1 < n) {
      const T entry = off[i];
      on[i + 1] -= (off[i] = entry / on[i]) * entry;
    }
  }
  return n < 0 ? -1 : 0;
}

template <class T> int pttrs(int n, int sides, T *on, T *off, View<T> b) {
  for (int j = 0; j < sides; ++j) {
    for (int i = 1; i < n; ++i)
      b(i, j) -= off[i - 1] * b(i - 1, j);
    for (int i = n - 1; i >= 0; --i)
      b(i, j) = b(i, j) / on[i] - (i + 1 < n ? off[i] * b(i + 1, j) : 0);
  }
  return n < 0 ? -1 : sides < 0 ? -2 : 0;
}

template <class T> int ptsv(int n, int sides, T *on, T *off, View<T> b) {
  const int info = pttrf(n, on, off);
  return info ? info : pttrs(n, sides, on, off, b);
}

/// The matrix whose diagonals are the rows of a band, with the main one in the given row.
template <class T> View<T> unfold(View<T> band, int main) {
  return {&band(main, 0), band.rowStep, band.columnStep - band.rowStep};
}

/// x = op(U)⁻¹ x, where U has so many diagonals above the main one.
template <class T, class Upper> void solveUpper(char form, int n, int above, Upper u, View<T> x) {
  for (int j = n - 1; form == 'n' && j >= 0; --j) {
    const T known = x(j, 0) /= u(j, j);
    for (int i = std::max(0, j - above); i < j; ++i)
      x(i, 0) -= u(i, j) * known;
  }
  for (int j = 0; form != 'n' && j < n; ++j) {
    T rest = x(j, 0);
    for (int i = std::max(0, j - above); i < j; ++i)
      rest -= conjugateIf(form == 'c', u(i, j)) * x(i, 0);
    x(j, 0) = rest / conjugateIf(form == 'c', u(j, j));
  }
}

template <class T>
int gttrs(char form, int n, int sides, T *below, T *on, T *above, T *second, Integers pivots,
          View<T> b) {
  auto upper = [=](int i, int j) { return j == i ? on[i] : j == i + 1 ? above[i] : second[i]; };
  for (int side = 0; side < sides; ++side) {
    const View<T> x = b.from(0, side);
    for (int i = 0; form == 'n' && i + 1 < n; ++i) {
      std::swap(x(i, 0), x(pivots[i] - 1, 0));
      x(i + 1, 0) -= below[i] * x(i, 0);
    }
    solveUpper(form, n, 2, upper, x);
    for (int i = n - 2; form != 'n' && i >= 0; --i) {
      x(i, 0) -= conjugateIf(form == 'c', below[i]) * x(i + 1, 0);
      std::swap(x(i, 0), x(pivots[i] - 1, 0));
    }
  }
  return n < 0 || sides < 0 ? -2 : 0;
}

template <class T> int gbtrf(int m, int n, int below, int above, View<T> band, Integers pivots) {
  if (m < 0 || n < 0 || below < 0 || above < 0)
    return -1;
  const View<T> a = unfold(band, below + above);
  // Swaps fill so many further diagonals.
  for (int j = above + 1; j < n; ++j)
    for (int i = std::max(0, j - above - below); i < std::min(j - above, m); ++i)
      a(i, j) = 0;
  int info = 0;
  for (int j = 0, reach = 0; j < std::min(m, n); ++j) {
    const int end = std::min(j + below + 1, m);
    int pivot = j;
    for (int i = j + 1; i < end; ++i)
      pivot = sumOfParts(a(i, j)) > sumOfParts(a(pivot, j)) ? i : pivot;
    pivots.set(j, pivot + 1);
    if (a(pivot, j) == 0) {
      info = info ? info : j + 1;
      continue;
    }
    reach = std::max(reach, std::min(pivot + above, n - 1));
    for (int k = j; k <= reach && pivot != j; ++k)
      std::swap(a(j, k), a(pivot, k));
    const T inverse = 1 / a(j, j);
    for (int i = j + 1; i < end; ++i)
      a(i, j) *= inverse;
    for (int k = j + 1; k <= reach; ++k) {
      const T factor = a(j, k);
      for (int i = j + 1; i < end; ++i)
        a(i, k) -= a(i, j) * factor;
    }
  }
  return info;
}

template <class T>
int gbtrs(char form, int n, int below, int above, int sides, View<T> band, Integers pivots,
          View<T> b) {
  const View<T> a = unfold(band, below + above);
  for (int side = 0; side < sides; ++side) {
    const View<T> x = b.from(0, side);
    for (int j = 0; form == 'n' && below && j < n; ++j) {
      std::swap(x(j, 0), x(pivots[j] - 1, 0));
      const T known = x(j, 0);
      for (int i = j + 1; i < std::min(j + below + 1, n); ++i)
        x(i, 0) -= a(i, j) * known;
    }
    solveUpper(form, n, below + above, a, x);
    for (int j = n - 1; form != 'n' && below && j >= 0; --j) {
      for (int i = j + 1; i < std::min(j + below + 1, n); ++i)
        x(j, 0) -= conjugateIf(form == 'c', a(i, j)) * x(i, 0);
      std::swap(x(j, 0), x(pivots[j] - 1, 0));
    }
  }
  return n < 0 || sides < 0 ? -2 : 0;
}

template <class T>
int gbsv(int n, int below, int above, int sides, View<T> band, Integers pivots, View<T> b) {
  const int info = gbtrf(n, n, below, above, band, pivots);
  return info ? info : gbtrs('n', n, below, above, sides, band, pivots, b);
}

/// The upper triangle of a Hermitian band matrix, or else that of its conjugate.
template <class T> View<T> upperOf(char part, int width, View<T> band) {
  return part == 'u' ? unfold(band, width) : unfold(band, 0).t();
}

/// The same for a packed matrix.
template <class T> auto upperOf(int layout, char part, ptrdiff_t n, T *packed) {
  return
      [=, byColumns = (part == 'u') == (layout == ColumnMajor)](ptrdiff_t i, ptrdiff_t j) -> T & {
        return packed[byColumns ? i + j * (j + 1) / 2 : j + i * (2 * n - i - 1) / 2];
      };
}

/// A = Uᴴ U
template <class Upper> int pbtrf(int n, int width, Upper u) {
  using T = std::remove_reference_t<decltype(u(0, 0))>;
  for (int j = 0; j < n; ++j) {
    const Real<T> square = realPart(u(j, j));
    if (square <= 0)
      return j + 1;
    const Real<T> root = std::sqrt(square);
    const int end = std::min(j + width + 1, n);
    u(j, j) = root;
    for (int k = j + 1; k < end; ++k) {
      const T factor = u(j, k) /= root;
      for (int i = j + 1; i <= k; ++i)
        u(i, k) -= conjugate(u(j, i)) * factor;
    }
  }
  return n < 0 ? -2 : 0;
}

template <class T, class Upper>
int pbtrs(char part, int n, int width, int sides, Upper u, View<T> b) {
  for (int side = 0; side < sides; ++side) {
    auto conjugateSide = [&] {
      for (int i = 0; IsComplex<T> && part != 'u' && i < n; ++i)
        b(i, side) = conjugate(b(i, side));
    };
    conjugateSide();
    for (char form : {'c', 'n'})
      solveUpper(form, n, width, u, b.from(0, side));
    conjugateSide();
  }
  return n < 0 || sides < 0 ? -2 : 0;
}

template <class T, class Upper>
int pbsv(char part, int n, int width, int sides, Upper u, View<T> b) {
  const int info = pbtrf(n, width, u);
  return info ? info : pbtrs(part, n, width, sides, u, b);
}

} // namespace

// The parameters have the names that LAPACK gives them.
#define GTSV(T, Int, Option) Int n, Int nrhs, T *dl, T *d, T *du, T *b, Int ldb
#define PTSV(T, Int, Option) Int n, Int nrhs, T *d, T *e, T *b, Int ldb
#define GBTRF(T, Int, Option) Int m, Int n, Int kl, Int ku, T *ab, Int ldab, int *ipiv
#define GBSV(T, Int, Option)                                                                       \
  Int n, Int kl, Int ku, Int nrhs, T *ab, Int ldab, int *ipiv, T *b, Int ldb
#define GBTRS(T, Int, Option) Option trans, GBSV(T, Int, Option)
#define PBTRF(T, Int, Option) Option uplo, Int n, Int kd, T *ab, Int ldab
#define PBSV(T, Int, Option) Option uplo, Int n, Int kd, Int nrhs, T *ab, Int ldab, T *b, Int ldb
#define GTTRS(T, Int, Option)                                                                      \
  Option trans, Int n, Int nrhs, T *dl, T *d, T *du, T *du2, int *ipiv, T *b, Int ldb
#define PPTRF(T, Int, Option) Option uplo, Int n, T *ap
#define PPSV(T, Int, Option) Option uplo, Int n, Int nrhs, T *ap, T *b, Int ldb
#define GTTRF(T, Int, Option) Int n, T *dl, T *d, T *du, T *du2, int *ipiv
#define PTTRF(T, Int, Option) Int n, T *d, T *e
#define AB view(layout, ab, ldab)
#define BAND upperOf(get(uplo), get(kd), AB)
#define PACKED upperOf(layout, get(uplo), get(n), ap)
#define B view(layout, b, ldb)

#define ROUTINES(p, T)                                                                             \
  LAPACK_ROUTINE(p##gtsv, T, GTSV, gtsv(get(n), get(nrhs), dl, d, du, B))                          \
  LAPACK_ROUTINE(p##gbtrf, T, GBTRF, gbtrf(get(m), get(n), get(kl), get(ku), AB, {ipiv}))          \
  LAPACK_ROUTINE(p##gbtrs, T, GBTRS,                                                               \
                 gbtrs(get(trans), get(n), get(kl), get(ku), get(nrhs), AB, {ipiv}, B))            \
  LAPACK_ROUTINE(p##gbsv, T, GBSV, gbsv(get(n), get(kl), get(ku), get(nrhs), AB, {ipiv}, B))       \
  LAPACK_ROUTINE(p##pbtrf, T, PBTRF, pbtrf(get(n), get(kd), BAND))                                 \
  LAPACK_ROUTINE(p##pbtrs, T, PBSV, pbtrs(get(uplo), get(n), get(kd), get(nrhs), BAND, B))         \
  LAPACK_ROUTINE(p##pbsv, T, PBSV, pbsv(get(uplo), get(n), get(kd), get(nrhs), BAND, B))           \
  LAPACK_ROUTINE(p##pptrf, T, PPTRF, pbtrf(get(n), get(n), PACKED))                                \
  LAPACK_ROUTINE(p##pptrs, T, PPSV, pbtrs(get(uplo), get(n), get(n), get(nrhs), PACKED, B))        \
  LAPACK_ROUTINE(p##ppsv, T, PPSV, pbsv(get(uplo), get(n), get(n), get(nrhs), PACKED, B))          \
  LAPACK_ROUTINE_OF_VECTORS(p##gttrf, T, GTTRF, gttrf(get(n), dl, d, du, du2, {ipiv}))             \
  LAPACK_ROUTINE(p##gttrs, T, GTTRS,                                                               \
                 gttrs(get(trans), get(n), get(nrhs), dl, d, du, du2, {ipiv}, B))

#define REAL_ROUTINES(p, T)                                                                        \
  LAPACK_ROUTINE_OF_VECTORS(p##pttrf, T, PTTRF, pttrf(get(n), d, e))                               \
  LAPACK_ROUTINE(p##pttrs, T, PTSV, pttrs(get(n), get(nrhs), d, e, B))                             \
  LAPACK_ROUTINE(p##ptsv, T, PTSV, ptsv(get(n), get(nrhs), d, e, B))

extern "C" {
ROUTINES(s, float)
ROUTINES(d, double)
ROUTINES(c, ComplexFloat)
ROUTINES(z, ComplexDouble)
REAL_ROUTINES(s, float)
REAL_ROUTINES(d, double)
}
