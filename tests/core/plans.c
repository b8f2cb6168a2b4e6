/* Kernels whose printed plans are tested, and whose gradient is compared with differences. */
#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>

int n = 100;
double pool[200], *u = pool, *v = pool + 100;

__attribute__((noinline)) static void stencil(void) {
  for (int i = 1; i < n - 1; ++i)
    v[i] = u[i] * u[i] * (u[i - 1] * u[i + 1]);
}

__attribute__((noinline)) static double all_pairs(void) {
  double energy = 0;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j)
      energy += 1 / sqrt(1 + (v[i] - v[j]) * (v[i] - v[j]));
  return energy;
}

static double objective(void *unused) {
  (void)unused;
  stencil();
  return all_pairs();
}

static double objective_at(int index, double shift) {
  double old = pool[index];
  pool[index] += shift;
  double value = objective(0);
  pool[index] = old;
  return value;
}

int main(void) {
  static double gradient[200];
  for (int i = 0; i < 200; ++i)
    pool[i] = 1 + 0.3 * sin(i);
  ebb_var input = ebb_wrt(pool, gradient, 200);
  ebb_gradient(objective, 0, &input, 1);
  int wrong = 0;
  for (int i = 0; i < 200; ++i) {
    const double step = 1e-5;
    double difference = (objective_at(i, step) - objective_at(i, -step)) / (2 * step);
    if (!(fabs(gradient[i] - difference) <= 1e-5 * (1 + fabs(difference)))) {
      printf("WRONG gradient[%d] = %g, not %g\n", i, gradient[i], difference);
      wrong = 1;
    }
  }
  return wrong;
}
