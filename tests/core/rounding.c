/* The bound on the rounding error of ill-conditioned formulas. */
#include "rounding_bound.h"

static double cancelling_roots(void *at) {
  double x = *(double *)at, next = x + 1;
  double above = sqrt(next), below = (GUILTY, sqrt(x));
  return above - below;
}
static long double exact_roots(long double x) { return 1 / (sqrtl(x + 1) + sqrtl(x)); }

static double versine(void *at) {
  double x = *(double *)at;
  double near_one = (GUILTY, cos(x));
  return (1 - near_one) / (x * x);
}
static long double exact_versine(long double x) { return 2 * powl(sinl(x / 2) / x, 2); }

static double logarithm_near_one(void *at) {
  double x = *(double *)at;
  double sum = (GUILTY, 1 + x);
  return log(sum) / x;
}
static long double exact_logarithm(long double x) { return log1pl(x) / x; }

/* The smaller root of t^2 - b t + 1. */
static double quadratic(void *at) {
  double b = *(double *)at;
  double root = (GUILTY, sqrt(b * b - 4));
  return (b - root) / 2;
}
static long double exact_quadratic(long double b) { return 2 / (b + sqrtl(b * b - 4)); }

int samples = 6, terms = 90;

static double one_pass_variance(void *at) {
  double squares = 0, offset = *(double *)at;
  for (int i = 0; i < samples; ++i) {
    double sample = offset + i;
    squares += (GUILTY, sample * sample);
  }
  double mean = offset + (samples - 1) / 2.0;
  double mean_square = squares / samples;
  return mean_square - mean * mean;
}
static long double exact_variance(long double offset) {
  return (void)offset, (samples * samples - 1) / 12.0L;
}

static double alternating_series(void *at) {
  double x = *(double *)at, term = 1, sum = 1;
  for (int k = 1; k < terms; ++k)
    sum += (GUILTY, term *= -x / k);
  return sum;
}
static long double exact_series(long double x) { return expl(-x); }

static double through_a_float(void *at) {
  double x = *(double *)at;
  float narrow = (GUILTY, (float)x);
  return narrow - 1000.0;
}
static long double exact_difference(long double x) { return x - 1000; }

/* No operation here depends on a real in memory. */
static double constants_only(void *at) {
  double sum = 0;
  for (int k = 1; k < 10 + (int)*(double *)at % 20; ++k)
    sum += (GUILTY, 1.0 / k);
  return sum;
}
static long double exact_harmonic(long double at) {
  long double sum = 0;
  for (int k = 1; k < 10 + (int)at % 20; ++k)
    sum += 1.0L / k;
  return sum;
}

int main(void) {
  srand48(1);
  return CHECK(cancelling_roots, exact_roots, 1e12) + CHECK(versine, exact_versine, 1e-5) +
         CHECK(logarithm_near_one, exact_logarithm, 1e-11) +
         CHECK(quadratic, exact_quadratic, 1e6) + CHECK(one_pass_variance, exact_variance, 1e6) +
         CHECK(alternating_series, exact_series, 12) +
         CHECK(through_a_float, exact_difference, 1000) +
         CHECK(constants_only, exact_harmonic, 1e5);
}
