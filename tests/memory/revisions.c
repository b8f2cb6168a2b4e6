/* Arrays of which little changes between the loops that read them, so that their copies on the tape
 * are revised in place. Each reverse loop must find the revision that its primal saw. */
#include "objectives.h"

#include <math.h>
#include <omp.h>

enum { CELLS = 1536, STEPS = 6 };
static volatile int cells = CELLS;
static double field[CELLS], other[CELLS];

static void fill(const double *x) {
  for (int i = 0; i < CELLS; ++i)
    field[i] = x[i % INPUTS], other[i] = 1;
}

static void disturb(int step, double amount) {
  for (int i = 97 * step; i < CELLS; i += 300)
    field[i] += sin(amount + field[i]);
}

static double mean_product(const double *u, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i < n; ++i)
    sum += u[i] * u[i - 1];
  return sum / n;
}

OBJECTIVE(few_cells_change) {
  fill(x);
  double sum = 0;
  for (int step = 0; step < STEPS; ++step) {
    sum += mean_product(field + step, cells - 2 * step);
    disturb(step, sum);
  }
  return sum;
}

OBJECTIVE(updated_in_place) {
  fill(x);
  for (int step = 0; step < STEPS; ++step) {
    int n = cells;
    for (int i = 0; i < n; ++i)
      field[i] = i < 40 * step ? 1 / (1 + field[i] * field[i]) : field[i];
    disturb(step, x[0]);
  }
  return mean_product(field, cells);
}

OBJECTIVE(rows_are_read_once_written) {
  enum { ROW = 256 };
  fill(x);
  double sum = 0;
  for (int step = 0; step < STEPS; ++step) {
    int n = cells / (CELLS / ROW), rows = cells / ROW;
    for (int j = 0; j < rows; ++j) {
      for (int i = 0; i < n; ++i)
        other[j * n + i] = 2 * field[j * n + i];
      for (int i = 1; i < n; ++i)
        sum += other[j * n + i] * other[j * n + i - 1] / CELLS;
    }
    disturb(step, sum);
  }
  return sum;
}

static int neighbours[CELLS];

static double mean_of_pairs(int n) {
  double sum = 0;
  for (int i = 1; i < n; ++i)
    sum += other[i] * sqrt(99 + field[neighbours[i]] * field[neighbours[i - 1]]);
  return sum / n;
}

/* Another loop reads the new indices before the one whose inspector has a cache does. */
OBJECTIVE(few_indices_change) {
  fill(x);
  for (int i = 0; i < CELLS; ++i)
    neighbours[i] = i / 4;
  double sum = 0;
  for (int step = 0, n = cells; step < STEPS; ++step) {
    sum += mean_of_pairs(n);
    neighbours[step] = CELLS - 1 - 100 * step;
    disturb(step, sum);
    for (int i = 0; i < n; ++i)
      other[i] = other[i] * neighbours[i] * neighbours[i] * 1e-7 + x[0];
  }
  return sum;
}

OBJECTIVE(fixed_point, .iterative = true) {
  fill(x);
  for (int turn = 0; turn < 60; ++turn) {
    ebb_fixed_point(1e-13);
    field[3] = 0.5 * mean_product(field, cells);
    field[700] = x[0] * mean_product(field, cells);
  }
  return field[3] * field[700];
}

OBJECTIVE(nested_teams) {
  enum { TEAMS = 3 };
  static double parts[TEAMS][CELLS];
  omp_set_max_active_levels(2);
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(TEAMS)
  for (int team = 0; team < TEAMS; ++team) {
    for (int i = 0; i < CELLS; ++i)
      parts[team][i] = x[(i + team) % INPUTS];
    for (int step = 0; step < STEPS; ++step)
      sum += parts[team][200 * step] = mean_product(parts[team], cells);
  }
  return sum;
}
