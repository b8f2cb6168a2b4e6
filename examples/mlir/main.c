/* The gradient of a solver that is written in MLIR, with OpenMP and a checkpointed loop.
 *
 *   examples/mlir/lower examples/mlir/front.mlir front.ll
 *   ebb cc -O2 -fopenmp -Wno-override-module examples/mlir/main.c front.ll -o front && ./front */
#include <ebb/check.h>
#include <stdio.h>

enum { CELLS = 64 };

double front(const double *rate, const double *start);

static double rate[CELLS], start[CELLS] = {0.5}, gradient[CELLS];

static double objective(void *context) { return front(rate, start); }

int main(void) {
  for (int i = 0; i < CELLS; ++i)
    rate[i] = 0.02 + 0.0002 * i;
  const ebb_var input = ebb_wrt(rate, gradient, CELLS);
  const double value = ebb_gradient(objective, NULL, &input, 1);
  printf("f = %g, and its derivative by the first rate is %g\n", value, gradient[0]);
  return !ebb_check(objective, NULL, &input, 1);
}
