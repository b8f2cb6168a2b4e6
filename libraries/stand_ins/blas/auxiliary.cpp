// Auxiliary routines of LAPACK: norms, and filling or permuting a matrix.
#include "libraries/stand_ins/blas/lapack.h"

namespace {

/// A NaN wins, as in LAPACK.
template <class Number> Number larger(Number most, Number next) {
  return next > most || std::isnan(next) ? next : most;
}

template <class T> Real<T> lange(char kind, int m, int n, View<T> a) {
  if (kind == 'i')
    return lange('o', n, m, a.t());
  Real<T> result = 0;
  for (int j = 0; j < n; ++j) {
    if (kind == 'f' || kind == 'e') {
      const Real<T> both[] = {result, norm(m, &a(0, j), a.rowStep)};
      result = norm(2, both, 1);
      continue;
    }
    Real<T> column = 0;
    for (int i = 0; i < m; ++i)
      column = kind == 'm' ? larger(column, norm(1, &a(i, j), 1)) : column + norm(1, &a(i, j), 1);
    result = larger(result, column);
  }
  return result;
}

/// The rows and the columns of a symmetric matrix have the same sums.
template <class T> T lansy(char kind, char part, int n, View<T> a) {
  const View<T> upper = part == 'u' ? a : a.t();
  T result = 0;
  for (int j = 0; j < n; ++j) {
    const T pieces[] = {lange(kind == 'i' ? 'o' : kind, j + 1, 1, upper.from(0, j)),
                        lange(kind == 'i' ? 'o' : kind, n - j - 1, 1, upper.from(j, j + 1).t()),
                        result};
    result = kind == 'f' || kind == 'e' ? norm(3, pieces, 1)
                                        : larger(result, kind == 'm' ? larger(pieces[0], pieces[1])
                                                                     : pieces[0] + pieces[1]);
  }
  return result;
}

template <class T> int laset(char part, int m, int n, T off, T on, View<T> a) {
  for (int j = 0; j < n; ++j)
    for (int i = part == 'l' ? j : 0; i < (part == 'u' ? std::min(j + 1, m) : m); ++i)
      a(i, j) = i == j ? on : off;
  return 0;
}

/// Swaps the rows from `first` to `last`, counted from one, each with its pivot's.
template <class T> int laswp(int n, View<T> a, int first, int last, Integers pivots, int step) {
  for (int done = 0; step != 0 && done <= last - first; ++done) {
    const int i = step > 0 ? first + done : last - done;
    const int other = pivots[first - 1 + (i - first) * std::abs(step)];
    for (int j = 0; j < n; ++j)
      std::swap(a(i - 1, j), a(other - 1, j));
  }
  return 0;
}

} // namespace

#define REAL_ROUTINES(p, T)                                                                        \
  T LAPACKE_##p##lansy(int layout, char kind, char part, int n, T *a, int lda) {                   \
    return lansy(get(kind), get(part), n, view(layout, a, lda));                                   \
  }                                                                                                \
  T p##lansy_(char *kind, char *part, int *n, T *a, int *lda, T *) {                               \
    return lansy(get(kind), get(part), get(n), view(ColumnMajor, a, lda));                         \
  }

#define ROUTINES(p, T)                                                                             \
  int LAPACKE_##p##laset(int layout, char part, int m, int n, T off, T on, T *a, int lda) {        \
    return laset(get(part), m, n, off, on, view(layout, a, lda));                                  \
  }                                                                                                \
  void p##laset_(char *part, int *m, int *n, T *off, T *on, T *a, int *lda) {                      \
    laset(get(part), get(m), get(n), *off, *on, view(ColumnMajor, a, lda));                        \
  }                                                                                                \
  int LAPACKE_##p##laswp(int layout, int n, T *a, int lda, int k1, int k2, int *ipiv, int incx) {  \
    return laswp(n, view(layout, a, lda), k1, k2, {ipiv}, incx);                                   \
  }                                                                                                \
  void p##laswp_(int *n, T *a, int *lda, int *k1, int *k2, int *ipiv, int *incx) {                 \
    laswp(get(n), view(ColumnMajor, a, lda), get(k1), get(k2), {ipiv}, get(incx));                 \
  }                                                                                                \
  Real<T> LAPACKE_##p##lange(int layout, char kind, int m, int n, T *a, int lda) {                 \
    return lange(get(kind), m, n, view(layout, a, lda));                                           \
  }                                                                                                \
  Real<T> p##lange_(char *kind, int *m, int *n, T *a, int *lda, Real<T> *) {                       \
    return lange(get(kind), get(m), get(n), view(ColumnMajor, a, lda));                            \
  }

extern "C" {
REAL_ROUTINES(s, float)
REAL_ROUTINES(d, double)
ROUTINES(s, float)
ROUTINES(d, double)
ROUTINES(c, ComplexFloat)
ROUTINES(z, ComplexDouble)
}
