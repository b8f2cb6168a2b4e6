/* The library. It is built without ebb:
 *
 *   cc -O2 -c tank.c && ar rc libtank.a tank.o */
#include "tank.h"

#include <stdlib.h>

struct tank {
  int cells;
  double levels[];
};

Tank tank_create(int cells) {
  Tank tank = calloc(1, sizeof *tank + cells * sizeof(double));
  tank->cells = cells;
  return tank;
}

void tank_destroy(Tank tank) { free(tank); }
int tank_cells(Tank tank) { return tank->cells; }
double *tank_levels(Tank tank) { return tank->levels; }
void tank_pour(Tank tank, int cell, double amount) { tank->levels[cell] += amount; }

void tank_drift(double *levels, int cells) {
  for (int i = cells - 1; i >= 0; --i)
    levels[i] = (levels[i] + (i ? levels[i - 1] : 0)) / 2;
}

void tank_settle(Tank tank) {
  for (int i = 0; i < tank->cells; ++i) {
    double r = 0;
    for (int step = 0; step < 50; ++step)
      r -= (r + r * r * r - tank->levels[i]) / (1 + 3 * r * r);
    tank->levels[i] = r;
  }
}

void tank_stir(Tank tank) {
  for (int i = 1; i < tank->cells; ++i)
    tank->levels[i] = tank->levels[0];
}
