/* What the standards of BLAS and LAPACK allow at their edges. With WIDE, integers have 64 bits. */
#include "objectives.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef WIDE
typedef int64_t Int;
#else
typedef int Int;
#endif
typedef const Int *In;
typedef const char *Flag;
typedef const double *Reals;

void dgemm_(Flag, Flag, In, In, In, Reals, Reals, In, Reals, In, Reals, double *, In);
void dsyrk_(Flag, Flag, In, In, Reals, Reals, In, Reals, double *, In);
void dtrsm_(Flag, Flag, Flag, Flag, In, In, Reals, Reals, In, double *, In);
void dgbmv_(Flag, In, In, In, In, Reals, Reals, In, Reals, In, Reals, double *, In);
void dspmv_(Flag, In, Reals, Reals, Reals, In, Reals, double *, In);
void dspr2_(Flag, In, Reals, Reals, In, Reals, In, double *);
void dtbsv_(Flag, Flag, Flag, In, In, Reals, In, double *, In);
void dgesv_(In, In, double *, In, Int *, double *, In, Int *);
void dgetrs_(Flag, In, In, Reals, In, In, double *, In, Int *);
void dgetrf_(In, In, double *, In, Int *, Int *);
void dgetri_(In, double *, In, In, double *, In, Int *);
void dsyev_(Flag, Flag, In, double *, In, double *, double *, In, Int *);
void dgtsv_(In, In, double *, double *, double *, double *, In, Int *);
void cblas_dspr(int, int, Int, double, Reals, Int, double *);

#define I(n) (&(Int){n})
#define R(x) (&(double){x})

/* Large enough for the derivatives to call the library. */
enum { N = 7, SIZE = N * N };

/* Its rows must be swapped. */
static void fill(double *a, const double *x, int shift) {
  for (int i = 0; i < SIZE; ++i)
    a[i] = 0.3 * sin(x[(i + shift) % INPUTS] + i) + ((i % N + 2) % N == i / N ? 3 + i % N : 0);
}

static void unset(double *a) {
  for (int i = 0; i < SIZE; ++i)
    a[i] = i % 2 ? NAN : INFINITY;
}

static double digest(const double *a) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += (1 + i % 5) * a[i] * a[i];
  return sum;
}

static void require(Int info) {
  if (info != 0)
    abort();
}

OBJECTIVE(queries_without_arrays) {
  double a[SIZE], values[N], sizes[2], work[64 * N];
  Int pivots[N], info = -1;
  dgetri_(I(N), NULL, I(N), NULL, sizes, I(-1), &info);
  dsyev_("N", "L", I(N), NULL, I(N), NULL, sizes + 1, I(-1), &info);
  fill(a, x, 0);
  dgetrf_(I(N), I(N), a, I(N), pivots, &info);
  dgetri_(I(N), a, I(N), pivots, work, I(fmin(sizes[0], 64 * N)), &info);
  require(info);
  double sum = digest(a);
  dsyev_("N", "L", I(N), a, I(N), values, work, I(fmin(sizes[1], 64 * N)), &info);
  require(info);
  return sum + values[0] * values[N - 1];
}

/* Some libraries factor the matrix even so. */
OBJECTIVE(solves_for_no_side) {
  double a[SIZE], b[SIZE], sum = 0;
  for (int sides = 0; sides <= N; sides += N) {
    Int pivots[N] = {1000000, -1000000}, info;
    fill(a, x, 0), fill(b, x, 5);
    dgesv_(I(N), I(sides), a, I(N), pivots, b, I(N), &info);
    dgetrs_("T", I(N), I(sides), a, I(N), pivots, b, I(N), &info);
    require(info);
    sum += digest(a) + digest(b);
  }
  return sum;
}

OBJECTIVE(tridiagonal_status) {
  Int info = -1;
  for (int i = 0; i < N; ++i)
    x[i] += 3;
  dgtsv_(I(N), I(1), x + 8, x, x + 16, x + 24, I(N), &info);
  require(info);
  return x[24] * x[28];
}

OBJECTIVE(empty_operands) {
  double b[SIZE], c[SIZE];
  fill(b, x, 0), fill(c, x, 3);
  dgemm_("N", "N", I(0), I(N), I(N), x, NULL, I(1), NULL, I(N), x + 1, NULL, I(1));
  dgemm_("N", "N", I(N), I(N), I(0), x, NULL, I(N), NULL, I(1), x + 1, c, I(N));
#ifndef WIDE
  /* The standard forbids these leading dimensions. OpenBLAS takes the first two, and not the last.
   */
  dgemm_("N", "N", I(0), I(N), I(N), x, b, I(0), b, I(N), x + 1, c, I(0));
  dgemm_("N", "N", I(N), I(N), I(0), x, b, I(N), b, I(0), x + 2, c, I(N));
  dsyrk_("L", "T", I(N), I(0), x, b, I(0), x + 3, c, I(N));
#endif
  return digest(c);
}

OBJECTIVE(operands_that_are_not_set) {
  double a[SIZE], c[SIZE], y[3], none = 0 * x[5];
  unset(a), fill(c, x, 0);
#ifdef WIDE
  /* OpenBLAS reads these on some processors. */
  dgemm_("N", "T", I(N), I(N), I(N), &none, a, I(N), a, I(N), x, c, I(N));
#endif
  dgbmv_("T", I(N), I(N), I(1), I(2), &none, a, I(N), a, I(-1), x + 1, c, I(-2));
  dspmv_("U", I(N), R(0), NULL, NULL, I(1), x + 2, c, I(1));
  dspr2_("L", I(N), &none, a, I(1), a, I(2), c);
  cblas_dspr(102, 121, N, none, a, 1, c);
  dspmv_("L", I(3), x, x + 4, x + 12, I(1), R(0), y, I(1));
  return digest(c) + y[0] * y[2];
}

OBJECTIVE(triangles_that_are_not_set) {
  double a[SIZE], b[SIZE];
  unset(a), fill(b, x, 0);
  for (int j = 0; j < N; ++j)
    for (int i = j + 1; i < N; ++i)
      a[i + j * N] = 0.2 * x[i + j];
  dtrsm_("R", "L", "T", "U", I(N), I(N), x, a, I(N), b, I(N));
  dtbsv_("L", "N", "U", I(N), I(2), a, I(N + 1), b, I(-3));
  return digest(b);
}

static double scaled_by(void *scalars) {
  const double *alpha = scalars, *beta = alpha + 1, a[] = {2, 3, 5}, v[] = {7, 11};
  double y[] = {13, 17}, z[] = {19, 23};
  dspmv_("L", I(2), alpha, a, v, I(1), beta, y, I(1));
  dgemm_("N", "N", I(2), I(1), I(1), alpha, a, I(2), v, I(1), beta, z, I(2));
  return y[0] + z[1];
}

/* The scalars are zero, and the slopes by them are not. */
static void check_slopes_at_zero(void) {
  double scalars[2] = {0}, slopes[2] = {0};
  ebb_var input = ebb_wrt(scalars, slopes, 2);
  ebb_gradient(scaled_by, scalars, &input, 1);
  require(slopes[0] != 2 * 7 + 3 * 11 + 3 * 7 || slopes[1] != 13 + 23);
}

OBJECTIVE(scalars_at_zero, .setup = check_slopes_at_zero) { return scaled_by(x); }

#ifdef WIDE
/* Its lower half is 1. */
OBJECTIVE(huge_increment, .by_name = true) {
  dspmv_("L", I(1), x, x + 1, x + 2, I((Int)1 << 32 | 1), R(0), x + 3, I(1));
  return x[3];
}
#endif
