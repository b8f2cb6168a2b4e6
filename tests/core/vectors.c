/* Loops whose iterations only seem to depend on each other. Their adjoints must run in vectors: the
 * report of scalar adjoint loops names only the true recurrence. */
#include <ebb/ebb.h>
#include <stdio.h>

enum { CELLS = 1000 };
static volatile int cells = CELLS;
static double x[CELLS], y[CELLS], z[CELLS];

__attribute__((noinline)) static void hand_on_flux(int n, const double *from, double *to) {
  double left = 0;
  for (int i = 0; i < n - 1; ++i) {
    double right = from[i] * from[i + 1];
    to[i] = right - left;
    left = right;
  }
}

__attribute__((noinline)) static void hand_on_cells(int n, const double *from, double *to) {
  double before = from[0], here = from[1];
  for (int i = 1; i < n - 1; ++i) {
    double after = from[i + 1];
    to[i] = here * (before + after);
    before = here, here = after;
  }
}

static double scratch[2], *volatile scratch_at_run_time = scratch;

__attribute__((noinline)) static void use_scratch(int n, const double *from, double *to) {
  double *kept = scratch_at_run_time;
  for (int i = 0; i < n; ++i) {
    kept[0] = from[i] * from[i];
    kept[1] = kept[0] * from[i];
    to[i] *= from[i] + kept[0] * kept[1];
  }
}

static double objective(void *context) {
  int n = cells;
  hand_on_flux(n, x, y);
  hand_on_cells(n, y, z);
  use_scratch(n, y, z);
  double average = 0;
  for (int i = 0; i < n; ++i)
    average = 0.5 * (average + z[i]);
  return average;
}

int main(void) {
  static double dx[CELLS];
  ebb_var input = ebb_wrt(x, dx, CELLS);
  printf("%g\n", ebb_gradient(objective, NULL, &input, 1));
}
