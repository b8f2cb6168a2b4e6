/* The gradient of a heated rod's mean temperature by its composition, through a library that ebb
 * never sees.
 *
 *   cc -c examples/black_box/vendor.c
 *   ebb cc -O2 examples/black_box/main.c vendor.o -lm -o black_box && ./black_box */
#include "vendor.h"

#include <ebb/ebb.h>
#include <ebb/rules.h>
#include <math.h>
#include <stdio.h>

enum { NODES = 20, CELLS = NODES + 1 };

/* 1. Logging has no derivative. */
EBB_INPUT_OUTPUT("vendor_log_");

/* 2. The material law gets a rule. */
static double conductivity(double fraction) { return vendor_conductivity(fraction, NULL); }

static void conductivity_reverse(const double *fraction, double *d_fraction, const double *result,
                                 const double *d_result) {
  (void)result;
  vendor_conductivity(*fraction, d_fraction);
  *d_fraction *= *d_result;
}

EBB_RULE(conductivity, NULL, NULL, conductivity_reverse);

/* 3. The solver is differentiated through its equation. The operator is its own transpose. */
static void solve(void *context, const double *conductances, const double *heat, double *t) {
  (void)context;
  vendor_solve(NODES, conductances, heat, t);
}

static void multiply(void *context, const double *conductances, const double *t, double *heat) {
  (void)context;
  for (int i = 0; i < NODES; ++i)
    heat[i] = conductances[i] * (t[i] - (i > 0 ? t[i - 1] : 0)) +
              conductances[i + 1] * (t[i] - (i + 1 < NODES ? t[i + 1] : 0));
}

static double mean_temperature(void *composition) {
  const double *copper = composition;
  double conductances[CELLS], heat[NODES], t[NODES], mean = 0;
  for (int i = 0; i < CELLS; ++i)
    conductances[i] = conductivity(copper[i]);
  for (int i = 0; i < NODES; ++i)
    heat[i] = 0.1;
  ebb_linear_solve(solve, solve, multiply, NULL, conductances, CELLS, heat, t, NODES);
  for (int i = 0; i < NODES; ++i)
    mean += t[i] / NODES;
  vendor_log_message("mean temperature", mean);
  return mean;
}

int main(void) {
  double copper[CELLS], gradient[CELLS] = {0}, step = 1e-5;
  for (int i = 0; i < CELLS; ++i)
    copper[i] = 0.2 + 0.03 * i;
  ebb_var input = ebb_wrt(copper, gradient, CELLS);
  ebb_gradient(mean_temperature, copper, &input, 1);

  copper[0] += step;
  double above = mean_temperature(copper);
  copper[0] -= 2 * step;
  double difference = (above - mean_temperature(copper)) / (2 * step);
  printf("by the first cell: gradient %.8f, differences %.8f\n", gradient[0], difference);
  return fabs(gradient[0] - difference) < 1e-7 * fabs(difference) ? 0 : 1;
}
