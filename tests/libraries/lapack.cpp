// Complex BLAS, and the factorisations and spectral routines of LAPACK in real and complex numbers,
// with every layout and option.
#include "objectives.h"

#include <cblas.h>
#include <initializer_list>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <type_traits>

namespace {

using Z = _Complex double;
constexpr int M = 8, N = 7, K = 3, Lead = 9, Size = Lead * Lead;

void require(int info) {
  if (info != 0)
    abort();
}

template <class T> struct Arrays {
  static constexpr bool Complex = !std::is_floating_point_v<T>;
  using Real = std::decay_t<decltype(__real__ T())>;

  T a[Size], b[Size], c[Size], alpha, beta;
  Real w[2 * Lead] = {};
  int pivots[2 * Lead] = {}, bits, layout;

  static T number(double real, double imaginary) {
    T z = real;
    if constexpr (Complex)
      __imag__ z = imaginary;
    return z;
  }

  /// The first matrix is far from singular, and its eigenvalues and singular values lie apart.
  [[gnu::noinline]] Arrays(const double *x, int bits) : bits(bits), layout(102 - bit(0)) {
    for (int i = 0; i < Size; ++i) {
      double diagonal = i % Lead == i / Lead ? 3 + i % Lead : 0, slow = 0.1 * x[i % INPUTS];
      a[i] = number(0.4 * sin(slow + i * i) + diagonal, 0.3 * cos(slow + 2 * i * i));
      b[i] = number(x[(i + 5) % INPUTS] * cos(1.3 * i), slow * sin(i));
      c[i] = number(x[(3 * i + 1) % INPUTS] * sin(0.7 * i), slow * cos(2 * i));
    }
    alpha = number(0.3 * x[1], 0.2 * x[3]);
    beta = number(x[2], -0.5 * x[4]);
  }

  bool bit(int which) const { return bits >> which & 1; }
  char part() const { return bit(1) ? 'L' : 'U'; }
  char form() const { return !bit(2) ? 'N' : Complex && bit(3) ? 'C' : 'T'; }
  char adjoint() const { return !bit(2) ? 'N' : Complex ? 'C' : 'T'; }
  T &at(T *matrix, int i, int j) { return matrix[bit(0) ? i * Lead + j : i + j * Lead]; }

  /// For what a routine leaves undefined.
  void forget(T *matrix, int firstRow = 0, int firstColumn = 0) {
    for (int i = firstRow; i < Lead; ++i)
      for (int j = firstColumn; j < Lead; ++j)
        at(matrix, i, j) = 0;
  }

  /// Depends on both parts of every entry, but not on the sign of a vector.
  [[gnu::noinline]] double digest() const {
    double sum = 0;
    for (const T *array : {a, b, c})
      for (int i = 0; i < Size; ++i) {
        double mixed = __real__ array[i] + 0.4 * __imag__ array[i];
        sum += (1 + i % 7) * (array == a ? 0.02 : 0.1) * mixed * mixed;
      }
    for (int i = 0; i < 2 * Lead; ++i)
      sum += 0.02 * (1 + i) * w[i] * (1 + 0.1 * w[i]);
    return sum;
  }
};

template <class T, class Real, class Complex> constexpr auto pick(Real real, Complex complex) {
  if constexpr (Arrays<T>::Complex)
    return complex;
  else
    return real;
}
#define EITHER(real, complex) pick<T>(LAPACKE_d##real, LAPACKE_z##complex)
#define LAPACKE(name) EITHER(name, name)

void products(Arrays<Z> &v, int routine) {
  const auto layout = CBLAS_ORDER(v.layout);
  const auto part = v.bit(1) ? CblasLower : CblasUpper;
  const auto side = v.bit(3) ? CblasLeft : CblasRight;
  const auto plain = v.bit(2) ? CblasTrans : CblasNoTrans;
  const auto adjoint = v.bit(2) ? CblasConjTrans : CblasNoTrans, form = v.bit(4) ? adjoint : plain;
  const int s = v.bit(3) ? -2 : 1;
  Z *a = v.a, *b = v.b, *c = v.c, *alpha = &v.alpha, *beta = &v.beta;
  const double real = __real__ v.beta;
  switch (routine) {
  case 0:
    cblas_zaxpy(N, alpha, b, s, c, 1);
    cblas_zswap(N, a, 1, b, s);
    cblas_zscal(N, beta, a + 20, 2);
    cblas_zdscal(N, real, b + 20, 2);
    cblas_zdotc_sub(N, b, s, c, 2, a + 50);
    cblas_zdotu_sub(N, b, s, c, 2, a + 51);
    v.w[0] = cblas_dznrm2(N, c, 3) * cblas_dzasum(N, a + 1, 10);
    return cblas_zcopy(N, a + cblas_izamax(9, a + 9, 1), 1, c + 30, s);
  case 1:
    cblas_zgemv(layout, form, M, N, alpha, a, Lead, b, s, beta, c, 1);
    cblas_zhemv(layout, part, N, alpha, a, Lead, b, s, beta, c + 20, 1);
    cblas_ztrmv(layout, part, form, CblasUnit, N, a, Lead, b + 20, s);
    return cblas_ztrsv(layout, part, form, CblasNonUnit, N, a, Lead, b + 40, s);
  case 2:
    (v.bit(4) ? cblas_zgerc : cblas_zgeru)(layout, M, N, alpha, b, s, c, 1, a, Lead);
    cblas_zher(layout, part, N, real, b, s, c, Lead);
    return cblas_zher2(layout, part, N, alpha, b, s, c, 1, a, Lead);
  case 3:
    cblas_zgemm(layout, form, v.bit(1) ? CblasConjTrans : plain, M, N, N, alpha, a, Lead, b, Lead,
                beta, c, Lead);
    return (v.bit(4) ? cblas_zhemm : cblas_zsymm)(layout, side, part, M, N, alpha, a, Lead, c, Lead,
                                                  beta, b, Lead);
  case 4:
    cblas_zherk(layout, part, adjoint, M, K, real, b, Lead, real, c, Lead);
    cblas_zher2k(layout, part, adjoint, M, K, alpha, b, Lead, c, Lead, real, a, Lead);
    cblas_zsyrk(layout, part, plain, M, K, alpha, b, Lead, beta, c, Lead);
    return cblas_zsyr2k(layout, part, plain, M, K, alpha, b, Lead, c, Lead, beta, a, Lead);
  default:
    cblas_ztrmm(layout, side, part, form, CblasUnit, M, N, alpha, a, Lead, b, Lead);
    return cblas_ztrsm(layout, side, part, form, CblasNonUnit, M, N, alpha, a, Lead, c, Lead);
  }
}

template <class T> void solves(Arrays<T> &v, int routine) {
  T *a = v.a, *b = v.b;
  switch (routine) {
  case 0:
    v.at(a, 2, 0) += 9;
    require(LAPACKE(gesv)(v.layout, N, K, a, Lead, v.pivots, b, Lead));
    require(LAPACKE(getrs)(v.layout, v.form(), N, M, a, Lead, v.pivots, v.c, Lead));
    return require(LAPACKE(getri)(v.layout, N, a, Lead, v.pivots));
  case 1:
    require(LAPACKE(posv)(v.layout, v.part(), N, K, a, Lead, b, Lead));
    require(LAPACKE(potrs)(v.layout, v.part(), N, M, a, Lead, v.c, Lead));
    require(LAPACKE(trtrs)(v.layout, v.part(), v.form(), 'N', N, K, a, Lead, b, Lead));
    return require(v.bit(3) ? LAPACKE(trtri)(v.layout, v.part(), v.bit(2) ? 'U' : 'N', N, a, Lead)
                            : LAPACKE(potri)(v.layout, v.part(), N, a, Lead));
  case 2:
    // These bring about swaps, and blocks of two.
    v.at(a, 1, 1) *= 0.01, v.at(a, 4, 4) *= 0.01, v.at(a, 6, 6) *= 0.01, v.at(a, 0, 0) *= 0.01;
    v.at(a, 1, 4) += 5, v.at(a, 4, 1) += 5, v.at(a, 2, 0) += 1, v.at(a, 3, 6) += 1;
    require((v.bit(2) ? EITHER(sytrf, hetrf) : LAPACKE(sytrf))(v.layout, v.part(), N, a, Lead,
                                                               v.pivots));
    return require((v.bit(2) ? EITHER(sytrs, hetrs) : LAPACKE(sytrs))(v.layout, v.part(), N, K, a,
                                                                      Lead, v.pivots, b, Lead));
  default:
    v.at(a, 1, 1) = -4;
    require((v.bit(2) ? EITHER(sysv, hesv) : LAPACKE(sysv))(v.layout, v.part(), N, K, a, Lead,
                                                            v.pivots, b, Lead));
    return v.forget(a);
  }
}

template <class T> void bands(Arrays<T> &v, int routine) {
  // The main diagonal of a band is one of its rows.
  const int main = routine == 0 ? 3 : v.bit(1) ? 0 : 2;
  for (int j = 0; j < N; ++j)
    v.at(v.c, main + (routine == 0 && j % 3 == 0), j) += 6;
  if (routine == 0) {
    require(LAPACKE(gbsv)(v.layout, N, 2, 1, K, v.c, Lead, v.pivots, v.b, Lead));
    require(LAPACKE(gbtrs)(v.layout, v.form(), N, 2, 1, 2, v.c, Lead, v.pivots, v.a, Lead));
  } else if (routine == 1) {
    require(LAPACKE(pbsv)(v.layout, v.part(), N, 2, K, v.c, Lead, v.b, Lead));
  } else {
    for (int i = 0; i < N; ++i)
      v.a[20 + i] += 5;
    if constexpr (Arrays<T>::Complex)
      require(LAPACKE_zgtsv(v.layout, N, K, v.a + 40, v.a + 20, v.a + 1, v.b, Lead));
    else
      require(LAPACKE_dptsv(v.layout, N, K, v.a + 20, v.a + 1, v.b, Lead));
  }
}

template <class T> void reflectors(Arrays<T> &v, int) {
  const int m = v.bit(3) ? M : 5, k = m < N ? m : N;
  require(LAPACKE(geqrf)(v.layout, m, N, v.a, Lead, v.c));
  require(EITHER(ormqr, unmqr)(v.layout, v.bit(1) ? 'L' : 'R', v.adjoint(), v.bit(1) ? m : K,
                               v.bit(1) ? K : m, k, v.a, Lead, v.c, v.b, Lead));
  require(EITHER(orgqr, ungqr)(v.layout, m, v.bit(2) ? m : k, k, v.a, Lead, v.c));
}

template <class T> void leastSquares(Arrays<T> &v, int routine) {
  const int m = v.bit(1) ? M : 5, n = v.bit(1) ? 5 : M;
  int rank, solved = n;
  for (int i = 0; i < M && routine && v.bit(2); ++i)
    v.bit(1) ? v.at(v.a, i, 4) = v.at(v.a, i, 0) * v.beta : v.at(v.a, 4, i) = v.at(v.a, 1, i);
  if (routine == 0) {
    require(LAPACKE(gels)(v.layout, v.adjoint(), m, n, K, v.a, Lead, v.b, Lead));
    solved = v.bit(2) ? m : n;
  } else if (routine == 1) {
    require((v.bit(3) ? LAPACKE(gelsd) : LAPACKE(gelss))(v.layout, m, n, K, v.a, Lead, v.b, Lead,
                                                         v.w, 1e-9, &rank));
    v.w[4] = 0;
  } else {
    require(LAPACKE(gelsy)(v.layout, m, n, K, v.a, Lead, v.b, Lead, v.pivots, 1e-9, &rank));
  }
  v.forget(v.a), v.forget(v.b, solved);
}

template <class T> void singular(Arrays<T> &v, int routine) {
  const int m = v.bit(1) ? M : N, n = v.bit(1) ? N : M;
  const char *jobs = &"NNSSASNSSNOSNOAA"[v.bits / 4 * 2];
  double unconverged[Lead];
  if (routine == 0)
    require(LAPACKE(gesvd)(v.layout, jobs[0], jobs[1], m, n, v.a, Lead, v.w, v.b, Lead, v.c, Lead,
                           unconverged));
  else
    require(LAPACKE(gesdd)(v.layout, jobs[0], m, n, v.a, Lead, v.w, v.b, Lead, v.c, Lead));
  const bool inU = jobs[0] == 'O' && (routine == 0 || m > n);
  const bool inV = routine == 0 ? jobs[1] == 'O' : jobs[0] == 'O' && m < n;
  v.forget(v.a, inV ? N : 0, inU ? N : 0), v.forget(v.b, 0, N), v.forget(v.c, N);
}

template <class T> void eigen(Arrays<T> &v, int routine) {
  const char job = v.bit(2) ? 'V' : 'N';
  int found;
  if (routine == 0) {
    require((v.bit(3) ? EITHER(syevd, heevd) : EITHER(syev, heev))(v.layout, job, v.part(), N, v.a,
                                                                   Lead, v.w));
  } else if (routine == 1) {
    require(EITHER(syevr, heevr)(v.layout, job, v.bit(3) ? 'I' : 'A', v.part(), N, v.a, Lead, 0, 0,
                                 2, 4, 0, &found, v.w, v.b, Lead, v.pivots));
    for (int i = found; i < N; ++i)
      v.w[i] = 0;
    v.forget(v.b, 0, found);
  } else if (routine == 2) {
    for (int i = 0; i < Size; ++i)
      v.b[i] = 0.05 * v.b[i] + (i % (Lead + 1) == 0);
    require((v.bit(3) ? EITHER(sygvd, hegvd) : EITHER(sygv, hegv))(v.layout, 1, job, v.part(), N,
                                                                   v.a, Lead, v.b, Lead, v.w));
  } else if constexpr (Arrays<T>::Complex) {
    require(LAPACKE_zgeev(v.layout, 'N', job, N, v.a, Lead, v.c, nullptr, Lead, v.b, Lead));
  } else if (v.bit(1)) {
    for (int i = 0; i < N; ++i)
      v.w[i] = v.at(v.a, i, i);
    require((v.bit(3) ? LAPACKE_dstevd : LAPACKE_dstev)(v.layout, job, N, v.w, v.a + 1, v.b, Lead));
  } else {
    // This makes a pair of the eigenvalues complex.
    v.at(v.a, 0, 1) += 3, v.at(v.a, 1, 0) -= 2;
    require(
        LAPACKE_dgeev(v.layout, 'N', job, N, v.a, Lead, v.w, v.w + N, nullptr, Lead, v.b, Lead));
  }
  if (job == 'N' || routine % 2)
    v.forget(v.a);
}

/// Writes one triangle of the first matrix as a packed one, or as a band of width two.
template <class T> void pack(Arrays<T> &v, T *to, bool asBand) {
  const bool lower = v.bit(1);
  for (int outer = 0, next = 0; outer < N; ++outer)
    for (int inner = 0; inner < N; ++inner) {
      const int i = v.bit(0) ? outer : inner, j = v.bit(0) ? inner : outer;
      if (i != j && (i > j) != lower)
        continue;
      if (!asBand)
        to[next++] = v.at(v.a, i, j);
      else if (abs(i - j) <= 2)
        v.at(to, lower ? i - j : 2 + i - j, j) = v.at(v.a, i, j);
    }
}

template <class T> void compactSolves(Arrays<T> &v, int routine) {
  T *a = v.a, *b = v.b, *c = v.c;
  if (routine == 0) {
    pack(v, c, /*asBand=*/false);
    require(v.bit(2) ? LAPACKE(ppsv)(v.layout, v.part(), N, K, c, b, Lead)
                     : LAPACKE(pptrf)(v.layout, v.part(), N, c));
    require(LAPACKE(pptrs)(v.layout, v.part(), N, 2, c, b, Lead));
    require(LAPACKE(laset)(v.layout, v.bit(3) ? v.part() : 'A', 4, K, v.alpha, v.beta, a, Lead));
  } else if (routine == 1) {
    for (int i = 0; i < N; ++i)
      c[(i % 3 ? 10 : 0) + i] += 4;
    require(LAPACKE(gttrf)(N, c, c + 10, c + 20, c + 30, v.pivots));
    require(LAPACKE(gttrs)(v.layout, v.form(), N, K, c, c + 10, c + 20, c + 30, v.pivots, b, Lead));
    require(LAPACKE(laswp)(v.layout, K, a, Lead, 1, N - 1, v.pivots, v.bit(1) ? 1 : -1));
  } else {
    double reciprocal;
    const double norm = LAPACKE(lange)(v.layout, '1', N, N, a, Lead);
    require(LAPACKE(getrf)(v.layout, N, N, a, Lead, v.pivots));
    require(LAPACKE(gecon)(v.layout, '1', N, a, Lead, norm, &reciprocal));
    require(reciprocal < 1e-8);
  }
}

template <class T> void compactEigen(Arrays<T> &v, int routine) {
  const char job = v.bit(2) ? 'V' : 'N';
  int found = N;
  if (routine == 0) {
    pack(v, v.c, /*asBand=*/false);
    require((v.bit(3) ? EITHER(spevd, hpevd) : EITHER(spev, hpev))(v.layout, job, v.part(), N, v.c,
                                                                   v.w, v.b, Lead));
  } else if (routine == 1) {
    pack(v, v.c, /*asBand=*/true);
    require((v.bit(3) ? EITHER(sbevd, hbevd) : EITHER(sbev, hbev))(v.layout, job, v.part(), N, 2,
                                                                   v.c, Lead, v.w, v.b, Lead));
  } else {
    require(EITHER(syevx, heevx)(v.layout, job, v.bit(3) ? 'I' : 'A', v.part(), N, v.a, Lead, 0, 0,
                                 2, 4, 0, &found, v.w, v.b, Lead, v.pivots));
  }
  for (int i = found; i < N; ++i)
    v.w[i] = 0;
  v.forget(v.a), v.forget(v.c), v.forget(v.b, 0, job == 'V' ? found : 0);
}

void realEigen(Arrays<double> &v, int routine) {
  const char job = v.bit(2) ? 'V' : 'N', range = v.bit(3) ? 'I' : 'A';
  double metric[Size] = {}, diagonal[N];
  int found = N;
  pack(v, v.c, /*asBand=*/routine == 1);
  for (int i = 0; i < N; ++i) {
    diagonal[i] = v.at(v.a, i, i);
    v.at(v.a, i, i) = 3 + 0.1 * v.b[i];
  }
  pack(v, metric, /*asBand=*/routine == 1);
  if (routine == 0) {
    require(LAPACKE_dspgv(v.layout, 1, job, v.part(), N, v.c, metric, v.w, v.b, Lead));
  } else if (routine == 1) {
    require(
        LAPACKE_dsbgv(v.layout, job, v.part(), N, 2, 2, v.c, Lead, metric, Lead, v.w, v.b, Lead));
  } else if (routine == 2) {
    for (int i = 0; i < N; ++i)
      v.at(v.c, i, i) = 3 * diagonal[i];
    require(LAPACKE_dsygvx(v.layout, 1, job, range, v.part(), N, v.c, Lead, v.a, Lead, 0, 0, 2, 4,
                           0, &found, v.w, v.b, Lead, v.pivots));
  } else {
    require((v.bit(1) ? LAPACKE_dstevr : LAPACKE_dstevx)(v.layout, job, range, N, diagonal, v.a + 1,
                                                         0, 0, 2, 4, 0, &found, v.w, v.b, Lead,
                                                         v.pivots));
  }
  for (int i = found; i < N; ++i)
    v.w[i] = 0;
  v.forget(v.c), v.forget(v.b, 0, job == 'V' ? found : 0);
}

void realFactors(Arrays<double> &v, int routine) {
  const int m = v.bit(3) ? M : 5, k = m < N ? m : N;
  if (routine == 0) {
    v.pivots[2] = v.bit(1);
    require(LAPACKE_dgeqp3(v.layout, m, N, v.a, Lead, v.pivots, v.c));
    for (int j = 0; j < N; ++j)
      v.w[j] = v.pivots[j];
  } else if (routine == 1) {
    require(LAPACKE_dgelqf(v.layout, N, m, v.a, Lead, v.c));
    require(LAPACKE_dormlq(v.layout, v.bit(1) ? 'L' : 'R', v.adjoint(), v.bit(1) ? m : K,
                           v.bit(1) ? K : m, k, v.a, Lead, v.c, v.b, Lead));
    require(LAPACKE_dorglq(v.layout, k, m, k, v.a, Lead, v.c));
  } else {
    v.w[0] = LAPACKE_dlansy(v.layout, "M1IF"[v.bits / 4], v.part(), N, v.b, Lead);
    for (int i = 0; i < N; ++i)
      v.c[i] += 5;
    require(LAPACKE_dpttrf(N, v.c, v.c + N));
    require(LAPACKE_dpttrs(v.layout, N, K, v.c, v.c + N, v.b, Lead));
  }
}

template <class T, void Group(Arrays<T> &, int)>
double everyOption(const double *x, int routines, int combinations) {
  double sum = 0;
  for (int routine = 0; routine < routines; ++routine)
    for (int bits = 0; bits < combinations; ++bits) {
      Arrays<T> arrays(x, bits);
      Group(arrays, routine);
      sum += arrays.digest();
    }
  return sum;
}

} // namespace

#define REAL_AND_COMPLEX(group, ...)                                                               \
  OBJECTIVE(group##_real) { return everyOption<double, group>(x, __VA_ARGS__); }                   \
  OBJECTIVE(group##_complex) { return everyOption<Z, group>(x, __VA_ARGS__); }

OBJECTIVE(products_complex) { return everyOption<Z, products>(x, 6, 32); }
REAL_AND_COMPLEX(solves, 4, 16)
REAL_AND_COMPLEX(bands, 3, 16)
REAL_AND_COMPLEX(reflectors, 1, 16)
REAL_AND_COMPLEX(leastSquares, 3, 16)
REAL_AND_COMPLEX(singular, 2, 32)
REAL_AND_COMPLEX(eigen, 4, 16)
REAL_AND_COMPLEX(compactSolves, 3, 16)
REAL_AND_COMPLEX(compactEigen, 3, 16)
OBJECTIVE(real_eigen) { return everyOption<double, realEigen>(x, 4, 16); }
OBJECTIVE(real_factors) { return everyOption<double, realFactors>(x, 3, 16); }

/// Their workspaces have fixed lengths, and no argument for them.
OBJECTIVE(fortran_workspaces) {
  Arrays<double> v(x, 0);
  Arrays<Z> z(x, 0);
  int n = N, two = 2, lead = Lead, room = 8 * N, found, integers[5 * N], info;
  double work[8 * N], none = 0, reals[3 * N], sum = 0;
  Z complexWork[2 * N];
  pack(v, v.c, /*asBand=*/true);
  LAPACK_dsbev("V", "U", &n, &two, v.c, &lead, v.w, v.b, &lead, work, &info);
  sum += v.w[1] * v.b[2] * v.b[2];
  LAPACK_dsyevx("V", "I", "U", &n, v.a, &lead, &none, &none, &two, &two, &none, &found, v.w, v.b,
                &lead, work, &room, integers, v.pivots, &info);
  sum += v.w[0] * v.b[1] * v.b[1];
  pack(z, z.c, /*asBand=*/false);
  LAPACK_zhpev("N", "U", &n, z.c, z.w, z.b, &lead, complexWork, reals, &info);
  return sum + z.w[0] * z.w[3];
}

/// With queries and workspaces, in single precision, and in steps that are replayed.
OBJECTIVE(fortran_names, .single = true) {
  using C = _Complex float;
  double sum = 0;
  for (int step = 0; step < 4; ++step) {
    ebb_checkpoint_binomial(2);
    Arrays<C> v(x, 0);
    int n = K, m = 5, lead = Lead, one = 1, integers[99], info;
    float reals[99];
    C work[400];
    v.a[0] += 0.1f * sin(sum);
    for (int room : {-1, 99}) {
      LAPACK_cgeqrf(&m, &n, v.b, &lead, v.c, work, &room, &info);
      LAPACK_cheevd("V", "L", &n, v.a + 60, &lead, v.w, work, &room, reals, &room, integers, &room,
                    &info);
      LAPACK_cgels("N", &m, &n, &one, v.a, &lead, v.c + Lead, &lead, work, &room, &info);
      require(info);
    }
    sum += v.w[0] + __real__(v.b[Lead] * v.c[Lead + 1]) + __imag__(v.a[61] * v.a[60]);
  }
  return sum;
}

OBJECTIVE(matrix_norms) {
  double sum = 0;
  for (char kind : {'M', '1', 'I', 'F'})
    sum = sum / 2 + LAPACKE_dlange(LAPACK_ROW_MAJOR, kind, 2, 3, x, 4) +
          LAPACKE_zlange(LAPACK_COL_MAJOR, kind, 3, 2, reinterpret_cast<Z *>(x), 3);
  return sum;
}

OBJECTIVE(residual_rows, .by_name = true) {
  LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', 4, 2, 1, x, 4, x + 8, 4);
  return x[11];
}

OBJECTIVE(truncation, .by_name = true) {
  int rank;
  LAPACKE_dgelsd(LAPACK_COL_MAJOR, 4, 2, 1, x, 4, x + 8, 4, x + 12, 0.9, &rank);
  return x[8];
}
