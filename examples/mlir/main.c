/* The gradient of a solver that is written in MLIR, with OpenMP and a checkpointed loop. With ebb
 * on the PATH:
 *
 *   ./lower front.mlir front.ll
 *   ebb cc -O2 -fopenmp -Wno-override-module main.c front.ll -o front && ./front */
#include <math.h>
#include <stdio.h>

enum { CELLS = 64 };

double front(const double *rate, const double *start);
double front_gradient(const double *rate, const double *start, double *slopes);

static double rate[CELLS], start[CELLS] = {0.5}, gradient[CELLS];

int main(void) {
  for (int i = 0; i < CELLS; ++i)
    rate[i] = 0.02 + 0.0002 * i;
  const double value = front_gradient(rate, start, gradient), step = 1e-8;
  rate[0] += step;
  const double difference = (front(rate, start) - value) / step;
  printf("f = %g. Its derivative by the first rate is %g, and by a difference %g\n", value,
         gradient[0], difference);
  return !(fabs(gradient[0] - difference) < 1e-5 * fabs(difference));
}
