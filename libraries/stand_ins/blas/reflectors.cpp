// The QR and LQ factorisations, with Q as LAPACK's product of reflectors I - τ v vᴴ. Each v starts
// with a one that is not stored.
#include "libraries/stand_ins/blas/lapack.h"

namespace {

/// C = (I - τ v vᴴ) C, or the same with the conjugate of v.
template <class T>
void reflect(int rows, int columns, T tau, View<T> v, View<T> c, bool conjugated = false) {
  for (int j = 0; j < columns; ++j) {
    T sum = c(0, j);
    for (int i = 1; i < rows; ++i)
      sum += conjugateIf(!conjugated, v(i, 0)) * c(i, j);
    sum *= tau;
    c(0, j) -= sum;
    for (int i = 1; i < rows; ++i)
      c(i, j) -= conjugateIf(conjugated, v(i, 0)) * sum;
  }
}

/// Where a column has only zeros below the diagonal, LAPACK leaves it as it is, but reflects those
/// next to it. This reflects that one too, since the factors have no derivative otherwise.
template <class T> void reduceColumn(int m, int n, View<T> a, int j, T *tau) {
  const T first = a(j, j);
  const Real<T> length = norm(m - j, &a(j, j), a.rowStep);
  tau[j] = 0;
  if (length == 0 || (j + 1 == m && !IsComplex<T>))
    return;
  const Real<T> image = std::signbit(realPart(first)) ? length : -length;
  const T scale = 1 / (first - image);
  tau[j] = (image - first) / image;
  a(j, j) = image;
  for (int i = j + 1; i < m; ++i)
    a(i, j) *= scale;
  reflect(m - j, n - j - 1, conjugate(tau[j]), a.from(j, j), a.from(j, j + 1));
}

template <class T> int geqrf(int m, int n, View<T> a, T *tau) {
  for (int j = 0; j < std::min(m, n); ++j)
    reduceColumn(m, n, a, j, tau);
  return m < 0 ? -1 : n < 0 ? -2 : 0;
}

/// The columns whose entry of `order` is not zero come first. Then each step takes the longest.
template <class T> int geqp3(int m, int n, View<T> a, Integers order, T *tau) {
  auto exchange = [&](int j, int k) {
    for (int i = 0; i < m; ++i)
      std::swap(a(i, j), a(i, k));
    const int first = order[j];
    order.set(j, order[k]), order.set(k, first);
  };
  int fixed = 0;
  for (int j = 0; j < n; ++j) {
    const bool leads = order[j] != 0;
    order.set(j, j + 1);
    if (leads)
      exchange(j, fixed++);
  }
  for (int j = 0; j < std::min(m, n); ++j) {
    int longest = j;
    Real<T> most = 0;
    for (int k = j; k < n && j >= fixed; ++k)
      if (const Real<T> length = norm(m - j, &a(j, k), a.rowStep); length > most)
        longest = k, most = length;
    exchange(j, longest);
    reduceColumn(m, n, a, j, tau);
  }
  return m < 0 ? -1 : n < 0 ? -2 : 0;
}

/// Overwrites k reflectors with the first n columns of Q.
template <class T> int orgqr(int m, int n, int k, View<T> a, const T *tau) {
  if (k < 0 || k > n || n > m)
    return n > m ? -2 : -3;
  for (int j = n - 1; j >= 0; --j) {
    const T factor = j < k ? tau[j] : 0;
    if (j < k)
      reflect(m - j, n - j - 1, factor, a.from(j, j), a.from(j, j + 1));
    for (int i = 0; i < m; ++i)
      a(i, j) = i == j ? 1 - factor : i > j && j < k ? -factor * a(i, j) : 0;
  }
  return 0;
}

/// C Q is the transpose of Qᵀ Cᵀ, and the transpose of a reflector has the conjugate of its v.
template <class T>
int ormqr(char side, char form, int m, int n, int k, View<T> a, const T *tau, View<T> c) {
  const bool left = side == 'l', adjoint = form != 'n';
  if (!left)
    c = c.t(), std::swap(m, n);
  if (k < 0 || k > m)
    return -5;
  for (int step = 0; step < k; ++step) {
    const int j = left == adjoint ? step : k - 1 - step;
    reflect(m - j, n, conjugateIf(adjoint, tau[j]), a.from(j, j), c.from(j, 0), !left);
  }
  return 0;
}

} // namespace

// The parameters have the names that LAPACK gives them.
#define GEQRF(T, Int, Option) Int m, Int n, T *a, Int lda, T *tau
#define GEQP3(T, Int, Option) Int m, Int n, T *a, Int lda, int *jpvt, T *tau
#define ORGQR(T, Int, Option) Int m, Int n, Int k, T *a, Int lda, T *tau
#define ORMQR(T, Int, Option) Option side, Option trans, ORGQR(T, Int, Option), T *c, Int ldc
#define A view(layout, a, lda)

#define ROUTINES(p, T, unitary)                                                                    \
  LAPACK_ROUTINE_WITH_WORKSPACE(p##geqrf, T, GEQRF, get(m) + get(n),                               \
                                geqrf(get(m), get(n), A, tau))                                     \
  LAPACK_ROUTINE_WITH_WORKSPACE(unitary##gqr, T, ORGQR, get(m) + get(n),                           \
                                orgqr(get(m), get(n), get(k), A, tau))                             \
  LAPACK_ROUTINE_WITH_WORKSPACE(                                                                   \
      unitary##mqr, T, ORMQR, get(m) + get(n),                                                     \
      ormqr(get(side), get(trans), get(m), get(n), get(k), A, tau, view(layout, c, ldc)))

/// The LQ factorisation of reals is the QR factorisation of the transpose.
#define REAL_ROUTINES(p, T)                                                                        \
  LAPACK_ROUTINE_WITH_WORKSPACE(p##geqp3, T, GEQP3, get(m) + get(n),                               \
                                geqp3(get(m), get(n), A, {jpvt}, tau))                             \
  LAPACK_ROUTINE_WITH_WORKSPACE(p##gelqf, T, GEQRF, get(m) + get(n),                               \
                                geqrf(get(n), get(m), A.t(), tau))                                 \
  LAPACK_ROUTINE_WITH_WORKSPACE(p##orglq, T, ORGQR, get(m) + get(n),                               \
                                orgqr(get(n), get(m), get(k), A.t(), tau))                         \
  LAPACK_ROUTINE_WITH_WORKSPACE(p##ormlq, T, ORMQR, get(m) + get(n),                               \
                                ormqr(get(side), get(trans) == 'n' ? 't' : 'n', get(m), get(n),    \
                                      get(k), A.t(), tau, view(layout, c, ldc)))

extern "C" {
REAL_ROUTINES(s, float)
REAL_ROUTINES(d, double)
ROUTINES(s, float, sor)
ROUTINES(d, double, dor)
ROUTINES(c, ComplexFloat, cun)
ROUTINES(z, ComplexDouble, zun)
}
