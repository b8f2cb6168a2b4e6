// The norms of a general matrix.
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

} // namespace

#define ROUTINES(p, T)                                                                             \
  Real<T> LAPACKE_##p##lange(int layout, char kind, int m, int n, T *a, int lda) {                 \
    return lange(get(kind), m, n, view(layout, a, lda));                                           \
  }                                                                                                \
  Real<T> p##lange_(char *kind, int *m, int *n, T *a, int *lda, Real<T> *) {                       \
    return lange(get(kind), get(m), get(n), view(ColumnMajor, a, lda));                            \
  }

extern "C" {
ROUTINES(s, float)
ROUTINES(d, double)
ROUTINES(c, ComplexFloat)
ROUTINES(z, ComplexDouble)
}
