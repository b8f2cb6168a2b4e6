/* The sparse Jacobians of two five-point residuals on a million cells, against the residuals. */
#include "../kernels/measure.h"

#include <ebb/ebb.h>

enum { SIDE = 1000, CELLS = SIDE * SIDE };
static double *u, *r;

#define FIVE_POINTS(name, source)                                                                  \
  static double name(void *context) {                                                              \
    for (int j = 1; j < SIDE - 1; ++j)                                                             \
      for (int i = j * SIDE + 1; i < (j + 1) * SIDE - 1; ++i)                                      \
        r[i] = 4 * u[i] - u[i - 1] - u[i + 1] - u[i - SIDE] - u[i + SIDE] - (source);              \
    return 0;                                                                                      \
  }
FIVE_POINTS(bratu, exp(u[i]))
FIVE_POINTS(cubic, u[i] * u[i] * u[i] / 3)

static void measure(const char *name, double (*f)(void *), double slope_of_source) {
  const ebb_var vars[] = {ebb_wrt(u, NULL, CELLS), ebb_output(r, NULL, CELLS)};
  double search = INFINITY, plain = INFINITY, jacobian = INFINITY;
  ebb_sparse *m;
  KEEP_BEST(search, m = ebb_sparse_pattern(f, NULL, vars, 2));
  for (int repeat = 0; repeat < REPEATS; ++repeat) {
    KEEP_BEST(plain, f(NULL));
    KEEP_BEST(jacobian, ebb_sparse_jacobian(f, NULL, vars, 2, m));
  }
  check("the count of entries", m->row_starts[CELLS], 5.0 * (SIDE - 2) * (SIDE - 2));
  check_each("a row", m->values + m->row_starts[SIDE + 1],
             (double[]){-1, -1, 4 - slope_of_source, -1, -1}, 5);
  printf("%-8s %13.2f %13.1f %6.1f %11.1f\n", name, 1e3 * plain, 1e3 * jacobian, jacobian / plain,
         search);
  ebb_sparse_free(m);
}

int main(void) {
  u = malloc(CELLS * sizeof *u), r = calloc(CELLS, sizeof *r);
  for (int i = 0; i < CELLS; ++i)
    u[i] = sin(i);
  puts("source   residual (ms) Jacobian (ms)  ratio pattern (s)");
  measure("exp(u)", bratu, exp(u[SIDE + 1]));
  measure("u^3 / 3", cubic, u[SIDE + 1] * u[SIDE + 1]);
}
