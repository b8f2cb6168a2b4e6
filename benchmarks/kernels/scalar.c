/* What a request costs when the function is tiny: the bending energy of three atoms, from nine
 * coordinates and a stiffness. This is a program of its own. It prints one line: the seconds of a
 * call, a gradient and a tangent, and the dot-product error. */
#include "measure.h"

#include <ebb/ebb.h>

enum { INPUTS = 10, CALLS = 2000 };

static double bending_energy(void *inputs) {
  const double *x = inputs, *left = x, *centre = x + 3, *right = x + 6;
  double stiffness = x[9], aa = 0, ab = 0, bb = 0;
  for (int i = 0; i < 3; i++) {
    double a = left[i] - centre[i], b = right[i] - centre[i];
    aa += a * a;
    ab += a * b;
    bb += b * b;
  }
  double strain = ab / sqrt(aa * bb) + 1.0 / 3;
  return stiffness * strain * strain / 2;
}

static double sum_of_calls(double *x) {
  double (*volatile plain_call)(void *) = bending_energy;
  double sum = 0;
  for (int call = 0; call < CALLS; call++)
    sum += plain_call(x);
  return sum;
}

static double sum_of_gradients(double *x, double *gradient) {
  ebb_var var = ebb_wrt(x, gradient, INPUTS);
  double sum = 0;
  for (int call = 0; call < CALLS; call++)
    sum += ebb_gradient(bending_energy, x, &var, 1);
  return sum;
}

static double sum_of_slopes(double *x, double *direction) {
  ebb_var var = ebb_wrt(x, direction, INPUTS);
  double sum = 0;
  for (int call = 0; call < CALLS; call++) {
    double slope;
    ebb_directional(bending_energy, x, &var, 1, &slope);
    sum += slope;
  }
  return sum;
}

int main(void) {
  double x[INPUTS] = {1.0, 0.1, -0.2, 0.05, -0.1, 0.1, 0.2, 1.1, 0.3, 40};
  double direction[INPUTS] = {0.7, 1.3, 0.9, 0.5, 1.1, 1.4, 0.6, 1.2, 0.8, 1.0};
  double primal = INFINITY, gradient = INFINITY, tangent = INFINITY, error = 0;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double expected, value, slope, dx[INPUTS] = {0}, product = 0;
    KEEP_BEST(primal, expected = sum_of_calls(x));
    KEEP_BEST(gradient, value = sum_of_gradients(x, dx));
    KEEP_BEST(tangent, slope = sum_of_slopes(x, direction));
    for (int i = 0; i < INPUTS; i++)
      product += dx[i] * direction[i];
    check("reverse mode's value", value, expected);
    error = fmax(error, check("reverse mode's slope", product, slope));
  }
  printf("%g %g %g %g\n", primal / CALLS, gradient / CALLS, tangent / CALLS, error);
  return 0;
}
