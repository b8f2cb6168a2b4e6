/* The optimiser moves the addresses of the grid's fields out of the marked loop. */
#include "objectives.h"

#include <stdio.h>

struct grid {
  int side;
  double *weights, *now, *next;
};

static double cells[3][INPUTS * INPUTS];
struct grid the_grid = {INPUTS, cells[0], cells[1], cells[2]}, *grid = &the_grid;
int steps = 4;

static void advance_row(const struct grid *g, int row) {
  for (int i = row * g->side + 1; i < (row + 1) * g->side - 1; ++i)
    g->next[i] = g->weights[i] * g->now[i - g->side] * g->now[i + g->side];
}

OBJECTIVE(rows_of_a_struct) {
  struct grid *g = grid;
  for (int i = 0; i < INPUTS * INPUTS; ++i)
    g->weights[i] = g->now[i] = g->next[i] = 0.8 + 0.2 * x[i % INPUTS];
  for (int step = 0; step < steps; ++step) {
    ebb_checkpoint_binomial(2);
    fflush(stdout); /* so that each step loads the fields again */
    for (int row = 1; row < g->side - 1; ++row)
      advance_row(g, row);
    double *spare = g->now;
    g->now = g->next, g->next = spare;
  }
  return g->now[9 * INPUTS + 9];
}
