/* The library's handler. Put beside libtank, it joins each program that links with that:
 *
 *   ebb cc -O2 -fPIC -c handler.c -o tank.ebb.o */
#include "tank.h"

#include <ebb/handler.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

EBB_PASSIVE("tank_{create,cells,levels}");
EBB_REFUSED("tank_*", "this function has no derivative. Call it outside the request.");

/* The levels have derivatives, so their memory must last as long as the request. */
EBB_AS_IS static void destroy(void *tank) { tank_destroy(tank); }

EBB_STAND_IN(void, tank_destroy, Tank tank) { ebb_defer(destroy, tank); }

/* What is simple is written out. */
EBB_STAND_IN(void, tank_pour, Tank tank, int cell, double amount) {
  tank_levels(tank)[cell] += amount;
}

/* What is linear needs only its transpose. */
EBB_AS_IS static void drift(const void *context, int transposed, double *in, double *levels) {
  const int cells = *(const int *)context;
  if (!transposed)
    tank_drift(levels, cells);
  for (int i = 0; transposed && i < cells; ++i)
    levels[i] = (levels[i] + (i + 1 < cells ? levels[i + 1] : 0)) / 2;
}

EBB_STAND_IN(void, tank_drift, double *levels, int cells) {
  ebb_apply_linear(drift, &cells, sizeof cells, NULL, 0, levels, cells);
}

/* What iterates is an equation. The slopes are its Jacobian, which the reverse sweep needs. */
struct settling {
  ebb_equation equation;
  const double *before, *slopes;
};

static void residual(const ebb_equation *equation, double *r) {
  const double *x = equation->x, *before = ((const struct settling *)equation)->before;
  for (size_t i = 0; i < equation->count; ++i)
    r[i] += x[i] + x[i] * x[i] * x[i] - before[i];
}

EBB_AS_IS static double norm(const ebb_equation *equation, int transposed, double *defect) {
  double sum = 0;
  for (size_t i = 0; i < equation->count; ++i)
    sum += fabs(defect[i]);
  return sum;
}

EBB_AS_IS static void solve(const ebb_equation *equation, int transposed, double tolerance,
                            double *defect, double *step) {
  for (size_t i = 0; i < equation->count; ++i)
    step[i] = defect[i] / ((const struct settling *)equation)->slopes[i];
}

EBB_AS_IS static void release(void *block) { free(block); }

EBB_AS_IS static const double *slopes_at(const double *x, size_t count) {
  double *slopes = malloc(count * sizeof *slopes);
  for (size_t i = 0; i < count; ++i)
    slopes[i] = 1 + 3 * x[i] * x[i];
  ebb_defer(release, slopes);
  return slopes;
}

EBB_STAND_IN(void, tank_settle, Tank tank) {
  const size_t count = tank_cells(tank);
  double *x = tank_levels(tank), *before = memcpy(malloc(count * sizeof *x), x, count * sizeof *x);
  tank_settle(tank);
  struct settling settling = {
      {x, count, 1e-13, norm, solve, "tank_settle"}, before, slopes_at(x, count)};
  ebb_solved(residual, &settling.equation, sizeof settling);
  free(before);
}
