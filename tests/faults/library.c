/* A shared library with derivatives, for hosts that know nothing of ebb. */
#include <ebb/ebb.h>
#include <stdlib.h>
#include <string.h>

static const double *values;
static size_t length;

/* The sum of x^4, by way of the heap and a marked loop. */
double sum_of_powers(const double *x, size_t n) {
  double *powers = malloc(n * sizeof *powers), sum = 0;
  memcpy(powers, x, n * sizeof *x);
  for (int step = 0; step < 3; ++step) {
    ebb_checkpoint_binomial(2);
    for (size_t i = 0; i < n; ++i)
      powers[i] *= x[i];
  }
  for (size_t i = 0; i < n; ++i)
    sum += powers[i];
  free(powers);
  return sum;
}

/* Returns x, from so deep that a request needs further stacks. */
__attribute__((noinline)) static double descend(double x, int levels) {
  if (!levels)
    return x;
  volatile double below = descend(x, levels - 1);
  return below;
}

static double objective(void *context) {
  (void)context;
  return descend(sum_of_powers(values, length), length == 3 ? 200000 : 0);
}

double gradient(const double *x, double *dx, size_t n) {
  values = x;
  length = n;
  ebb_var input = ebb_wrt(x, dx, n);
  return ebb_gradient(objective, NULL, &input, 1);
}

double slope(const double *x, double *direction, size_t n) {
  values = x;
  length = n;
  ebb_var input = ebb_wrt(x, direction, n);
  double result;
  ebb_directional(objective, NULL, &input, 1, &result);
  return result;
}

void curvature(const double *x, double *direction, double *product, size_t n) {
  values = x;
  length = n;
  ebb_var input = ebb_wrt(x, direction, n), result = ebb_wrt(x, product, n);
  ebb_hessian_vector(objective, NULL, &input, 1, &result);
}
