/* Atomic sums need no order, as long as the program has no other kind of atomic. */
#include "common.h"

static int corner[CELLS];

/* Each iteration reads back what only it has added to. That adjoint is then still in the thread's
 * update cache when the addition is reversed. */
OBJECTIVE(assembly) {
  static double shared[CELLS], own[CELLS], result[CELLS];
  for (int i = 0; i < CELLS; ++i) {
    corner[i] = i * 7 % CELLS;
    shared[i] = own[i] = input(x, i);
  }
#pragma omp parallel for
  for (int i = 0; i < CELLS; ++i) {
    double share = x[i % INPUTS] * x[i % 5];
#pragma omp atomic
    own[corner[i]] += share;
#pragma omp atomic
    shared[corner[i] / 9] -= share;
    result[i] = own[corner[i]] * share;
  }
  return weigh(shared, CELLS) + weigh(result, CELLS);
}
