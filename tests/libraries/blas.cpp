// Every rule of BLAS and LAPACK, with every layout, option and sign of increment, in two
// precisions.
#include "objectives.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

extern "C" {
double ddot_(const int *, const double *, const int *, const double *, const int *);
float snrm2_(const int *, const float *, const int *);
void dtrmm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *);
}

namespace {

// Large enough for the derivatives to call the library.
constexpr int M = 8, N = 7, K = 5, Lead = 10, Size = Lead * Lead;

template <class T> struct Arrays {
  T a[Size], b[Size], c[Size], alpha, beta;
  int pivots[Lead];

  /// The first matrix is far from singular. Its large entries are on the diagonal, or off it so
  /// that rows must be swapped.
  [[gnu::noinline]] Arrays(const double *x, int variant, bool needsPivots = false) {
    for (int i = 0; i < Size; ++i) {
      int row = i % Lead, column = i / Lead;
      bool large = needsPivots && row < N - 1 ? (row ^ 1) == column : row == column;
      a[i] = 0.3 * sin(x[i % INPUTS] + i + variant) + (large ? 3 + row : 0);
      b[i] = x[(i + 5) % INPUTS] * cos(1.3 * i);
      c[i] = x[(3 * i + variant) % INPUTS] * sin(0.7 * i);
    }
    alpha = 0.3 * x[1];
    beta = variant % 3 == 2 ? 0 : x[2];
  }

  /// Depends on every entry, so a rule must also leave the right ones alone.
  [[gnu::noinline]] double digest() const {
    double sum = 0;
    for (int i = 0; i < Size; ++i)
      sum += (1 + i % 7) * 0.01 * a[i] * a[i] + (1 + i % 5) * 0.1 * b[i] * b[i] +
             (1 + i % 3) * 0.1 * c[i] * c[i];
    return sum;
  }
};

template <class T, class Single, class Double> constexpr auto pick(Single single, Double twice) {
  if constexpr (sizeof(T) == sizeof(float))
    return single;
  else
    return twice;
}
#define CBLAS(name) pick<T>(cblas_s##name, cblas_d##name)
#define LAPACKE(name) pick<T>(LAPACKE_s##name, LAPACKE_d##name)

/// One combination of options. Routines read different bits.
struct Options {
  int bits;
  bool bit(int which) const { return bits >> which & 1; }
  CBLAS_ORDER layout() const { return bit(0) ? CblasRowMajor : CblasColMajor; }
  CBLAS_TRANSPOSE transpose(int which = 1) const { return bit(which) ? CblasTrans : CblasNoTrans; }
  CBLAS_UPLO triangle() const { return bit(2) ? CblasLower : CblasUpper; }
  CBLAS_SIDE side() const { return bit(3) ? CblasLeft : CblasRight; }
  CBLAS_DIAG diagonal() const { return bit(4) ? CblasUnit : CblasNonUnit; }
  int step() const { return bit(3) ? -2 : 1; }
  int otherStep() const { return bit(2) ? 1 : bit(0) ? 3 : -1; }
  char part() const { return bit(2) ? 'L' : 'U'; }
  char letter() const { return bit(1) ? 'T' : 'N'; }
};

void require(int info) {
  if (info != 0)
    abort();
}

template <class T> double level1(Arrays<T> &v, Options o, int routine) {
  int s = o.step(), t = o.otherStep();
  T parameters[] = {T(o.bits % 4 - 2), v.alpha, v.beta, v.a[1], v.a[2]};
  switch (routine) {
  case 0:
    return CBLAS(dot)(N, v.b, s, v.c, t) * CBLAS(dot)(N, v.b, 1, v.b, 1);
  case 1:
    return CBLAS(asum)(N, v.b + 1, abs(s)) * CBLAS(nrm2)(N, v.c, abs(t)) +
           v.a[pick<T>(cblas_isamax, cblas_idamax)(N, v.a, 1)];
  case 2:
    CBLAS(axpy)(N, v.alpha, v.b, o.bit(1) ? 0 : s, v.c, t);
    CBLAS(axpby)(N, v.alpha, v.c, s, v.beta, v.a, t);
    break;
  case 3:
    CBLAS(copy)(N, v.b, s, v.c, t);
    CBLAS(swap)(N, v.a, t, v.b, s);
    CBLAS(scal)(N, v.alpha, v.c, abs(s));
    break;
  default:
    (o.bit(0) ? v.b : v.c)[50] -= 4;
    CBLAS(rotg)(v.b + 50, v.c + 50, &v.alpha, &v.beta);
    CBLAS(rot)(N, v.b, s, v.c, t, v.alpha, v.beta);
    CBLAS(rotm)(N, v.a, s, v.c, t, parameters);
  }
  return 0;
}

template <class T> double level2(Arrays<T> &v, Options o, int routine) {
  int s = o.step(), t = o.otherStep();
  if (routine == 0)
    CBLAS(gemv)(o.layout(), o.transpose(), M, N, v.alpha, v.a, Lead, v.b, s, v.beta, v.c, t);
  if (routine == 1)
    CBLAS(symv)(o.layout(), o.triangle(), N, v.alpha, v.a, Lead, v.b, s, v.beta, v.c, t);
  if (routine == 2) {
    CBLAS(trmv)(o.layout(), o.triangle(), o.transpose(), o.diagonal(), N, v.a, Lead, v.b, s);
    CBLAS(trsv)(o.layout(), o.triangle(), o.transpose(), o.diagonal(), N, v.a, Lead, v.c, s);
  }
  if (routine == 3)
    CBLAS(ger)(o.layout(), M, N, v.alpha, v.b, s, v.c, t, v.a, Lead);
  if (routine == 4) {
    CBLAS(syr)(o.layout(), o.triangle(), N, v.alpha, v.b, s, v.a, Lead);
    CBLAS(syr2)(o.layout(), o.triangle(), N, v.beta, v.b, s, v.c, t, v.a, Lead);
  }
  return 0;
}

template <class T> double compact(Arrays<T> &v, Options o, int routine) {
  int s = o.step(), t = o.otherStep();
  for (int i = 0; i < Size; ++i)
    v.a[i] = 2 + v.a[i] / 4;
  if (routine == 0)
    CBLAS(gbmv)(o.layout(), o.transpose(), M, N, 1, 3, v.alpha, v.a, Lead, v.b, s, v.beta, v.c, t);
  if (routine == 1) {
    CBLAS(sbmv)(o.layout(), o.triangle(), N, 2, v.alpha, v.a, Lead, v.b, s, v.beta, v.c, t);
    CBLAS(spmv)(o.layout(), o.triangle(), N, v.alpha, v.a, v.b, s, v.beta, v.c + 50, t);
  }
  if (routine == 2) {
    CBLAS(tbmv)(o.layout(), o.triangle(), o.transpose(), o.diagonal(), N, 2, v.a, Lead, v.b, s);
    CBLAS(tbsv)(o.layout(), o.triangle(), o.transpose(), o.diagonal(), K, 2, v.a, Lead, v.c, s);
  }
  if (routine == 3) {
    CBLAS(tpmv)(o.layout(), o.triangle(), o.transpose(), o.diagonal(), N, v.a, v.b, s);
    CBLAS(tpsv)(o.layout(), o.triangle(), o.transpose(), o.diagonal(), K, v.a, v.c, s);
  }
  if (routine == 4) {
    CBLAS(spr)(o.layout(), o.triangle(), N, v.alpha, v.b, s, v.a);
    CBLAS(spr2)(o.layout(), o.triangle(), N, v.beta, v.b, s, v.c, t, v.a);
  }
  return 0;
}

template <class T> double level3(Arrays<T> &v, Options o, int routine) {
  if (routine == 0)
    CBLAS(gemm)(o.layout(), o.transpose(), o.transpose(2), M, N, o.bit(4) ? 0 : K, v.alpha, v.a,
                Lead, o.bit(3) ? v.a : v.b, Lead, v.beta, v.c, Lead);
  if (routine == 1)
    CBLAS(symm)(o.layout(), o.side(), o.triangle(), M, N, v.alpha, v.a, Lead, v.b, Lead, v.beta,
                v.c, Lead);
  if (routine == 2)
    CBLAS(syrk)(o.layout(), o.triangle(), o.transpose(), M, K, v.alpha, v.b, Lead, v.beta, v.c,
                Lead);
  if (routine == 3)
    CBLAS(syr2k)(o.layout(), o.triangle(), o.transpose(), M, K, v.alpha, v.a, Lead, v.b, Lead,
                 v.beta, v.c, Lead);
  if (routine == 4) {
    CBLAS(trmm)(o.layout(), o.side(), o.triangle(), o.transpose(), o.diagonal(), M, N, v.alpha, v.a,
                Lead, v.b, Lead);
    CBLAS(trsm)(o.layout(), o.side(), o.triangle(), o.transpose(), o.diagonal(), M, N, v.alpha, v.a,
                Lead, v.c, Lead);
  }
  return 0;
}

template <class T> double pivoted(Arrays<T> &v, Options o, int routine) {
  if (routine == 0)
    require(LAPACKE(gesv)(o.layout(), N, o.bit(1) ? 1 : M, v.a, Lead, v.pivots, v.b, Lead));
  if (routine == 1)
    require(LAPACKE(getrf)(o.layout(), o.bit(1) ? M : 6, o.bit(1) ? 6 : M, v.a, Lead, v.pivots));
  if (routine == 2 || routine == 3)
    require(LAPACKE(getrf_work)(o.layout(), N, N, v.a, Lead, v.pivots));
  if (routine == 2)
    require(LAPACKE(getrs)(o.layout(), o.letter(), N, M, v.a, Lead, v.pivots, v.b, Lead));
  if (routine == 3)
    require(LAPACKE(getri)(o.layout(), N, v.a, Lead, v.pivots));
  if (routine == 4) {
    for (int i = 0; i < N; ++i)
      v.a[(i + o.bits) % 3 ? 20 + i : 40 + i] += 4;
    require(LAPACKE(gtsv)(o.layout(), N, K, v.a + 40, v.a + 20, v.c + 1, v.b, Lead));
  }
  return 0;
}

template <class T> double symmetric(Arrays<T> &v, Options o, int routine) {
  if (routine == 0)
    require(LAPACKE(posv)(o.layout(), o.part(), N, M, v.a, Lead, v.b, Lead));
  if (routine == 1) {
    require(LAPACKE(potrf)(o.layout(), o.part(), N, v.a, Lead));
    require(LAPACKE(potrs)(o.layout(), o.part(), N, M, v.a, Lead, v.b, Lead));
  }
  if (routine == 2) {
    require(LAPACKE(syev)(o.layout(), o.bit(1) ? 'V' : 'N', o.part(), N, v.a, Lead, v.c));
    for (int i = 0; i < Size; ++i)
      v.a[i] = o.bit(1) ? 5 * v.a[i] : 0;
  }
  if (routine == 3)
    require(LAPACKE(lacpy)(o.layout(), o.bit(0) ? 'A' : o.part(), M, K, v.b, Lead, v.c, Lead));
  if (routine == 4)
    require(LAPACKE(trtrs)(o.layout(), o.part(), o.letter(), 'N', N, M, v.a, Lead, v.b, Lead));
  return 0;
}

template <class T, double Group(Arrays<T> &, Options, int)>
double everyOption(const double *x, int combinations, bool needsPivots = false) {
  double sum = 0;
  for (int routine = 0; routine < 5; ++routine)
    for (int bits = 0; bits < combinations; ++bits) {
      Arrays<T> arrays(x, bits, needsPivots);
      sum += Group(arrays, {bits}, routine);
      sum += arrays.digest();
    }
  return sum;
}

} // namespace

#define IN_BOTH_PRECISIONS(group, ...)                                                             \
  OBJECTIVE(group##_double) { return everyOption<double, group>(x, __VA_ARGS__); }                 \
  OBJECTIVE(group##_float, .single = true) { return everyOption<float, group>(x, __VA_ARGS__); }

IN_BOTH_PRECISIONS(level1, 16)
IN_BOTH_PRECISIONS(level2, 32)
IN_BOTH_PRECISIONS(compact, 32)
IN_BOTH_PRECISIONS(level3, 32)
IN_BOTH_PRECISIONS(pivoted, 4, true)
IN_BOTH_PRECISIONS(symmetric, 8)

OBJECTIVE(fortran_names) {
  Arrays<double> v(x, 0);
  int n = N, m = M, lead = Lead, one = 1, query = -1, info;
  double work[Size], size;
  dtrmm_("r", "Lower", "C", "n", &m, &n, &v.alpha, v.a, &lead, v.b, &lead);
  LAPACK_dsyev("V", "U", &n, v.a, &lead, v.c, &size, &query, &info);
  int room = size < Size ? int(size) : Size;
  LAPACK_dsyev("V", "U", &n, v.a, &lead, v.c, work, &room, &info);
  require(info);
  return v.digest() + ddot_(&n, v.b, &one, v.c, &one);
}

OBJECTIVE(fortran_single_result, .single = true) {
  Arrays<float> v(x, 0);
  int n = N, step = 2;
  return snrm2_(&n, v.b, &step) + cblas_dsdot(n, v.b, -1, v.c, 2) +
         cblas_sdsdot(n, v.alpha, v.a, 1, v.b, 1);
}

OBJECTIVE(unset_output_and_zero_norm) {
  double y[2] = {NAN, INFINITY}, zeros[2] = {0, 0};
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 1, 3, x[9], x, 2, x + 6, 3, 0, y, 2);
  return y[0] * y[1] + cblas_dnrm2(2, zeros, 1);
}

OBJECTIVE(failed_factorisation_is_not_used) {
  double a[] = {x[0], 3, 3, x[1]}, b[] = {x[2], x[3]};
  return LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', 2, 1, a, 2, b, 2) ? b[0] * b[1] : 0;
}

OBJECTIVE(failed_factorisation_is_used, .by_name = true) {
  double a[] = {x[0], 3, 3, x[1]};
  LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2);
  return a[0];
}

OBJECTIVE(output_without_increment, .by_name = true) {
  cblas_daxpy(3, 2, x + 1, 1, x, 0);
  return x[0];
}

OBJECTIVE(replayed) {
  Arrays<double> v(x, 0);
  for (int step = 0; step < 9; ++step) {
    ebb_checkpoint_binomial(2);
    cblas_dcopy(Size, v.a, 1, v.c, 1);
    require(LAPACKE_dgesv(LAPACK_COL_MAJOR, N, 1, v.c, Lead, v.pivots, v.b, Lead));
    cblas_dscal(N, 5, v.b, 1);
    cblas_dger(CblasColMajor, N, N, 0.01, v.b, 1, x, 1, v.a, Lead);
  }
  return v.digest();
}

/// The program itself does not read the entries that lose.
OBJECTIVE(search_in_the_input) {
  return x[cblas_idamax(9, x, 1)] * cblas_ddot(3, x + 9, 1, x + 12, 1);
}
