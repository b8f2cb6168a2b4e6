/* Kernels whose printed plans are tested. */
#include <ebb/ebb.h>
#include <math.h>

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

int main(void) {
  static double gradient[200];
  ebb_var input = ebb_wrt(pool, gradient, 200);
  return ebb_gradient(objective, 0, &input, 1) < 0;
}
