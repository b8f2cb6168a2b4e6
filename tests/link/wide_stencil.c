// A stencil on a field of vectors, in a function that the link cuts into parts. Its reverse sets
// more adjoints aside than LLVM follows uses of one object, and must run in vectors all the same.
#include "repeat.h"

#include <ebb/ebb.h>
#include <math.h>

enum { ROWS = 128, CELLS = 50, SIZE = 3 * ROWS * CELLS };
static double u[SIZE], du[SIZE], out[CELLS];
static volatile long cells = CELLS, steps = 1;

static double cube(double x) { return x * x * x; }

#define TERM(row) sum += cube(u[3 * ((row) * n + i)] * u[3 * ((row) * n + i) + 1]);
#define PROBE(k) total += sin(out[(k) % CELLS] + (k)) * (double)cells;

// NOLINTNEXTLINE(readability-function-size)
static double objective(void *context) {
  (void)context;
  double total = 0;
  for (int step = 0; step < steps; ++step) {
    for (long i = 0, n = cells; i < n; ++i) {
      double sum = 0;
      REPEAT_128(TERM, 0)
      out[i] = sum;
    }
    REPEAT_256(PROBE, 0)
  }
  return total;
}

int main(void) {
  for (int i = 0; i < SIZE; ++i)
    u[i] = sin(i);
  ebb_var input = ebb_wrt(u, du, SIZE);
  ebb_gradient(objective, NULL, &input, 1);
  for (int i = 0; i < SIZE; ++i) {
    int cell = i / 3 % CELLS;
    double slope = 0, partner = i % 3 == 2 ? 0 : u[i + 1 - 2 * (i % 3)];
    for (int k = cell; k < 256; k += CELLS)
      slope += CELLS * cos(out[cell] + k) * 3 * u[i] * u[i] * cube(partner);
    if (!(fabs(du[i] - slope) < 1e-10))
      return 1;
  }
  return 0;
}
