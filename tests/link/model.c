// Prints the derivative of the sum of all stages by x[1], at x = 1.
#include <ebb/ebb.h>
#include <stdio.h>

#define STAGES(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)
#define DECLARE(stage) double stage_##stage(const double *x, int loudly);
STAGES(DECLARE)

static double x[64], dx[64];
static int loudly;

static double objective(void *context) {
  double sum = 0;
#define ADD(stage) sum += stage_##stage(context, loudly);
  STAGES(ADD)
  return sum;
}

int main(int argc, char **argv) {
  (void)argv;
  loudly = argc - 1;
  for (int i = 0; i < 64; ++i)
    x[i] = 1;
  ebb_var variable = ebb_wrt(x, dx, 64);
  ebb_gradient(objective, x, &variable, 1);
  printf("%g\n", dx[1]);
}
