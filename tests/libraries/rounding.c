/* The bound on the rounding error that arises within libraries. */
#include "foreign.h"
#include "rounding_bound.h"

#include <cblas.h>
#include <complex.h>
#include <ebb/rules.h>
#include <fftw3.h>
#include <lapacke.h>

/* The first two of three products nearly cancel the last. */
static double dot_product(void *at) {
  double x = *(double *)at, a[] = {x, x, x}, b[] = {1.1, 2.2, -3.3};
  return GUILTY, cblas_ddot(3, a, 1, b, 1);
}
static long double exact_dot_product(long double x) { return x * ((long double)1.1 + 2.2 - 3.3); }

static double matrix_product(void *at) {
  double x = *(double *)at, a[] = {x, x, x}, b[] = {1.1, 2.2, -3.3}, c = 0;
  GUILTY, cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 1, 3, 1, a, 3, b, 1, 0, &c, 1);
  return c;
}

static double nearly_singular(void *at) {
  double a[] = {3, 1, 1, *(double *)at}, b[] = {1, 2};
  int pivots[2];
  GUILTY, LAPACKE_dgesv(LAPACK_COL_MAJOR, 2, 1, a, 2, pivots, b, 2);
  return b[1];
}
static long double exact_solution(long double x) { return 5 / fmal(3, x, -1); }

enum { POINTS = 12 };
static fftw_plan plan;
static double signal[POINTS];
static fftw_complex spectrum[POINTS / 2 + 1];

static double ramp(void *at) {
  for (int i = 0; i < POINTS; ++i)
    signal[i] = *(double *)at * (i - 5);
  GUILTY, fftw_execute(plan);
  return creal(spectrum[1]);
}
static long double exact_ramp(long double x) { return -x * POINTS / 2; }

static void describe(const double *a, const double *b, double *product, int n) {
  ebb_reads(a, n), ebb_reads(b, n), ebb_writes(product, n);
}
static void reverse(const double *a, double *da, const double *b, double *db, const double *product,
                    const double *d_product, int n) {
  for (int i = 0; i < n; ++i)
    da[i] = b[i] * d_product[i], db[i] = a[i] * d_product[i];
}
EBB_RULE(foreign_product, describe, NULL, reverse);

static double square_less_one(void *at) {
  double square;
  GUILTY, foreign_product(at, at, &square, 1);
  return square - 1;
}
static long double exact_square(long double x) { return (x - 1) * (x + 1); }

int main(void) {
  srand48(1);
  plan = fftw_plan_dft_r2c_1d(POINTS, signal, spectrum, FFTW_ESTIMATE);
  return CHECK(dot_product, exact_dot_product, 7) + CHECK(matrix_product, exact_dot_product, 7) +
         CHECK(nearly_singular, exact_solution, 0.3334) + CHECK(ramp, exact_ramp, 1e6) +
         CHECK(square_less_one, exact_square, 1.001);
}
