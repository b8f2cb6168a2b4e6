/* Nonlinear diffusion on a square, and a function that is small. run has the method. */
#include <ebb/export.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double diffuse(const double *conductivity, const double *start, int n, int steps) {
  const size_t cells = (size_t)n * n;
  double *both = malloc(2 * cells * sizeof *both), *u = both, *next = both + cells, sum = 0;
  memcpy(u, start, cells * sizeof *u);
  memcpy(next, start, cells * sizeof *u);
  for (int step = 0; step < steps; ++step) {
    for (int row = 1; row < n - 1; ++row)
      for (int i = row * n + 1; i < row * n + n - 1; ++i) {
        const double laplacian = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4 * u[i];
        next[i] = u[i] + 0.1 * conductivity[i] * (1 + u[i] * u[i]) * laplacian;
      }
    double *old = u;
    u = next;
    next = old;
  }
  for (size_t i = 0; i < cells; ++i)
    sum += u[i] * u[i];
  free(both);
  return sum;
}
EBB_EXPORT(diffuse, conductivity[n][n], start[n][n], n, steps);

enum { FEW = 10 };

double small(const double *x, int n) {
  double sum = 0;
  for (int i = 1; i < n; ++i)
    sum += x[i - 1] * x[i];
  return sum;
}
EBB_EXPORT(small, x[n], n);

static double objective(void *x) { return small(x, FEW); }

/* The seconds that one gradient of `small` takes in C. */
double time_in_c(int calls) {
  double x[FEW] = {1, 2, 3}, dx[FEW] = {0};
  const ebb_var input = ebb_wrt(x, dx, FEW);
  const clock_t begun = clock();
  for (int call = 0; call < calls; ++call)
    ebb_gradient(objective, x, &input, 1);
  return (double)(clock() - begun) / CLOCKS_PER_SEC / calls;
}
