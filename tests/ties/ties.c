/* Derivatives at points where two numbers are equal, which the optimiser must not take for one. */
#include <ebb/ebb.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int counter;

#define FUNCTION(name, ...)                                                                        \
  static double name(void *context) {                                                              \
    double a = ((double *)context)[0], b = ((double *)context)[1];                                 \
    __VA_ARGS__                                                                                    \
  }

static double apply(double (*f)(double, double), double a, double b) { return f(a, b); }

static uint64_t bits(double x) {
  uint64_t word;
  memcpy(&word, &x, sizeof word);
  return word;
}

static double log_sum(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }

/* clang-format off */
FUNCTION(equal_to_one, if (a == 1) { ++counter; return 3 * a * a * b; } return 0;)
FUNCTION(not_unequal, if (a != 2) return 0; ++counter; return a * a * b;)
FUNCTION(in_single, float f = a; if (f == 1) { ++counter; return 3 * f * f * b; } return 0;)
FUNCTION(assumed, __builtin_assume(a == 1); return 3 * a * a * b;)
FUNCTION(same_bits, if (bits(a) == bits(b)) { ++counter; return a * a * b; } return 0;)
FUNCTION(bits_of_one, if (bits(a) == bits(1)) { ++counter; return a * a * b; } return 0;)
FUNCTION(both_maxima, return fmax(a, b) + 10 * fmax(b, a);)
FUNCTION(both_minima, return fmin(a, b) + 10 * fmin(b, a);)
FUNCTION(bound_first, return fmax(1, a) + 10 * fmax(b, 1);)
FUNCTION(clamped, return fmin(fmax(a, 1), 1) + 10 * fmax(fmax(0.5, b), 1);)
FUNCTION(through_pointer, return apply(fmax, 1, a) + 10 * apply(fmax, b, 1);)
FUNCTION(ordered, return (a > b ? a : b) + 10 * (a > b ? b : a);)
FUNCTION(ordered_weakly, return (a >= b ? a : b) + 10 * (a >= b ? b : a);)
FUNCTION(magnitudes, return (a > 0 ? a : -a) + 10 * (b < 0 ? -b : b);)
FUNCTION(log_sums, return log_sum(a, b) + 10 * log_sum(0, a) + 100 * log_sum(b, 0);)
FUNCTION(largest_so_far, double x[] = {a, b, a, b, a, b}, most = -1;
         for (int i = 0; i < 5 + counter % 2; ++i) most = x[i] > most ? x[i] : most;
         return most;)
/* Fused, the difference is the rounding error of the product, and otherwise it is zero. */
FUNCTION(rounding_decides, volatile double rounded = a * a; double square = a * a;
         return square - rounded != 0 ? 2 * b : 3 * b;)
/* clang-format on */

static int check(const char *name, double (*f)(void *), double a, double b, double by_a,
                 double by_b) {
  double x[] = {a, b}, gradient[2] = {0}, direction[] = {1, 1000}, slope;
  ebb_var reverse = ebb_wrt(x, gradient, 2), forward = ebb_wrt(x, direction, 2);
  ebb_gradient(f, x, &reverse, 1);
  ebb_directional(f, x, &forward, 1, &slope);
  if (fabs(gradient[0] - by_a) + fabs(gradient[1] - by_b) + fabs(slope - by_a - 1000 * by_b) < 1e-9)
    return 0;
  printf("WRONG %s: %g and %g, not %g and %g; slope %g\n", name, gradient[0], gradient[1], by_a,
         by_b, slope);
  return 1;
}

#define CHECK(f, ...) check(#f, f, __VA_ARGS__)

int main(void) {
  static volatile double tenth = 0.1;
  double inexact[] = {tenth, 1};
  return CHECK(equal_to_one, 1, 1, 6, 3) | CHECK(not_unequal, 2, 1, 4, 4) |
         CHECK(in_single, 1, 1, 6, 3) | CHECK(assumed, 1, 1, 6, 3) | CHECK(same_bits, 1, 1, 2, 1) |
         CHECK(bits_of_one, 1, 1, 2, 1) | CHECK(both_maxima, 1, 1, 1, 10) |
         CHECK(both_minima, 1, 1, 1, 10) | CHECK(bound_first, 1, 1, 0, 10) |
         CHECK(clamped, 1, 1, 1, 10) | CHECK(through_pointer, 1, 1, 0, 10) |
         CHECK(ordered, 1, 1, 10, 1) | CHECK(ordered_weakly, 1, 1, 1, 10) |
         CHECK(magnitudes, 0, 0, -1, 10) | CHECK(log_sums, 0, 0, 5.5, 50.5) |
         CHECK(largest_so_far, 1, 1, 1, 0) |
         CHECK(rounding_decides, tenth, 1, 0, rounding_decides(inexact));
}
