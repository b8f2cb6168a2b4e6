/* A program that uses a library with handles, and knows nothing of its handler.
 *
 *   ebb cc -O2 main.c -L. -ltank -o tank */
#include "tank.h"

#include <ebb/check.h>

enum { CELLS = 6, STEPS = 4 };
static int stirs;

static double last_level(void *context) {
  const double *inflow = context;
  Tank tank = tank_create(CELLS);
  for (int step = 0; step < STEPS; ++step) {
    tank_pour(tank, step % 2, inflow[step]);
    tank_drift(tank_levels(tank), CELLS);
    tank_settle(tank);
  }
  if (stirs)
    tank_stir(tank);
  double level = tank_levels(tank)[3];
  tank_destroy(tank);
  return level;
}

int main(int argc, char **argv) {
  stirs = argc > 1; /* The handler refuses this. */
  double inflow[STEPS] = {1, 2, 0.5, 3}, gradient[STEPS] = {0};
  ebb_var input = ebb_wrt(inflow, gradient, STEPS);
  return !ebb_check(last_level, inflow, &input, 1);
}
