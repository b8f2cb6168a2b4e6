/* What checkpoints cost, in replays and in memory, and how they fail. The first argument names a
 * scenario. */
#include "peak_memory.h"

#include <ebb/ebb.h>
#include <ebb/rules.h>

#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("failed: %s\n", #condition), exit(2)))

enum marker { NONE, BINOMIAL, PERIODIC, WITHIN };
enum { MOST_CELLS = 1 << 14, ENTRIES = 1 << 22, MIB = 1 << 20 };

struct run {
  enum marker marker;
  long argument;
  int steps, cells;
  /* The loop ends when `runs` gets here. */
  long last_run;
};

static double x[MOST_CELLS], u[MOST_CELLS], *table;
static long row_length = 1;
__attribute__((used)) volatile long runs;

/* ebb cannot see this write, so no snapshot undoes it. */
static long count_run(void) {
  __asm__ volatile("incq runs(%rip)");
  return runs;
}

static double simulate(void *context) {
  const struct run run = *(struct run *)context;
  double cost = 0;
  memcpy(u, x, run.cells * sizeof *u);
  for (int step = 0; step < run.steps; ++step) {
    if (run.marker == BINOMIAL)
      ebb_checkpoint_binomial((int)run.argument);
    else if (run.marker == PERIODIC)
      ebb_checkpoint_periodic((int)run.argument);
    else if (run.marker == WITHIN)
      ebb_checkpoint_within(run.argument);
    if (count_run() == run.last_run)
      step = run.steps;
    double *before = malloc(run.cells * sizeof *before);
    memcpy(before, u, run.cells * sizeof *u);
    for (int i = 1; i < run.cells; ++i)
      u[i] += 1e-3 * (table[step * row_length] - before[i] * before[i - 1]);
    free(before);
    cost += u[step % run.cells];
  }
  return cost;
}

/* A step's tape is larger than all snapshots together, so that no slot can hold one. */
static double count_steps(void *context) {
  const struct run run = *(struct run *)context;
  double y = x[0];
  for (int step = 0; step < run.steps; ++step) {
    if (run.marker == BINOMIAL)
      ebb_checkpoint_binomial((int)run.argument);
    else
      ebb_checkpoint_periodic((int)run.argument);
    count_run();
    for (int i = 0; i < 400; ++i)
      y = sin(y) + x[1];
  }
  return y;
}

/* Its iterations would take over 100 MiB of tape. */
static double settle(void *context) {
  const struct run run = *(struct run *)context;
  double sum = 0;
  memset(u, 0, sizeof u);
  for (int step = 0; step < run.steps; ++step) {
    ebb_fixed_point(run.argument ? 1e-12 : 0);
    for (int i = 0; i < run.cells; ++i)
      u[i] += 0.02 * (x[i] - u[i] * u[i]);
    sum += u[0];
  }
  return run.last_run ? sum : u[1];
}

/* Its numbers depend on how often it has run, and its path does not. */
static double drift(void *context) {
  const struct run run = *(struct run *)context;
  memcpy(u, x, run.cells * sizeof *u);
  for (int step = 0; step < run.steps; ++step) {
    ebb_checkpoint_binomial((int)run.argument);
    const double rate = 1 + 1e-4 * (double)count_run();
    for (int i = 0; i < run.cells; ++i)
      u[i] = rate * sin(u[i]);
  }
  double sum = 0;
  for (int i = 0; i < run.cells; ++i)
    sum += u[i];
  return sum;
}

/* Replayed steps go wrong in one cell, far from the start of the array. */
static double glitch(void *context) {
  const struct run run = *(struct run *)context;
  for (int i = 0; i < run.cells; ++i)
    table[i] = x[i % MOST_CELLS];
  for (int step = 0; step < run.steps; ++step) {
    ebb_checkpoint_binomial((int)run.argument);
    table[run.cells / 3] += count_run() > run.steps ? 0.01 : 0;
    for (int i = 0; i < run.cells; ++i)
      table[i] += 0.01 * sin(table[i]);
  }
  double sum = 0;
  for (int i = 0; i < run.cells; ++i)
    sum += table[i] * table[i];
  return sum;
}

static double test_before_the_loop(void *context) {
  const struct run run = *(struct run *)context;
  double y = run.argument;
  if (fabs(y * y - x[0]) < 1e-12)
    return y;
  do {
    ebb_fixed_point(1e-12);
    y = 0.5 * (y + x[0] / y);
  } while (fabs(y * y - x[0]) >= 1e-12);
  return y;
}

static void divide(void *context, const double *entries, const double *in, double *out) {
  (void)entries;
  *out = *in / *(double *)context;
}

static double solve_with_context(void *context) {
  ebb_linear_solve(divide, divide, NULL, context, NULL, 0, x, u, 1);
  return u[0];
}

static void changed_context(void) {
  double pivot = 4, dx = 0, value;
  ebb_var vars[] = {ebb_wrt(x, &dx, 1), ebb_const(&pivot, 1)};
  ebb_recording *recording = ebb_record(solve_with_context, &pivot, vars, 2, &value);
  ebb_pull_back(recording, 1);
  CHECK(dx == 0.25);
  pivot = 5;
  ebb_pull_back(recording, 1);
}

static double slope_of_settling(bool of_the_sum) {
  double direction = 1, slope;
  ebb_var input = ebb_wrt(x, &direction, 1);
  ebb_directional(settle, &(struct run){NONE, 1, 900, 20, of_the_sum}, &input, 1, &slope);
  return slope;
}

/* The promise that the table is constant is broken. */
static double fill_table(void *context) {
  const struct run run = *(struct run *)context;
  double y = 0;
  table[ENTRIES / 2] = 3 * x[0];
  for (int step = 0; step < run.steps; ++step) {
    ebb_checkpoint_periodic(10);
    count_run();
    y += table[ENTRIES / 2];
  }
  return y;
}

static double solve_each_cell(void *context) {
  const struct run run = *(struct run *)context;
  double sum = 0;
  for (int i = 0; i < run.cells; ++i) {
    u[i] = 1;
    for (int step = 0; step < run.steps; ++step) {
      ebb_fixed_point(1e-12);
      u[i] = (u[i] + x[i] / u[i]) / 2;
    }
    sum += u[i];
  }
  return sum;
}

/* The optimiser leaves no loop here. */
static double settle_once(void *context) {
  (void)context;
  double y = 1;
  for (int step = 0; step < 1; ++step) {
    ebb_fixed_point(1e-12);
    y += 0.5 * (x[0] - y);
  }
  return y;
}

static double *gradient(double (*f)(void *), struct run run) {
  double *dx = calloc(MOST_CELLS, sizeof *dx);
  ebb_var vars[] = {ebb_wrt(x, dx, MOST_CELLS), ebb_const(table, ENTRIES)};
  runs = 0;
  ebb_gradient(f, &run, vars, 2);
  return dx;
}

static void check_same(double *got, const double *want) {
  for (int i = 0; i < MOST_CELLS; ++i)
    CHECK(fabs(got[i] - want[i]) <= 1e-14 * fabs(want[i]));
  free(got);
}

/* The least runs, taped or not, by trying every place for the next snapshot. */
static long least_runs(int steps, int snapshots) {
  static long known[128][16];
  if (steps == 1 || snapshots == 0)
    return steps == 1 ? 1 : 1000000;
  for (int split = 1, fresh = !known[steps][snapshots]; fresh && split < steps; ++split) {
    long sum = split + least_runs(split, snapshots) + least_runs(steps - split, snapshots - 1);
    if (split == 1 || sum < known[steps][snapshots])
      known[steps][snapshots] = sum;
  }
  return known[steps][snapshots];
}

static void replays(void) {
  for (int steps = 1; steps < 128; steps += 1 + steps / 2) {
    double *want = gradient(simulate, (struct run){NONE, 0, steps, 20, 0});
    CHECK(runs == steps && want[0] != 0);
    for (int count = 1; count < 16; count += count) {
      check_same(gradient(simulate, (struct run){BINOMIAL, count, steps, 20, 0}), want);
      check_same(gradient(simulate, (struct run){PERIODIC, count, steps, 20, 0}), want);
      free(gradient(count_steps, (struct run){BINOMIAL, count, steps, 0, 0}));
      CHECK(runs == least_runs(steps, count));
      free(gradient(count_steps, (struct run){PERIODIC, count, steps, 0, 0}));
      CHECK(runs == (steps <= count ? steps : 2 * steps - count));
    }
    check_same(gradient(simulate, (struct run){WITHIN, MIB, steps, 20, 0}), want);
    CHECK(runs == steps);
    free(want);
  }
}

/* Neither the table, nor the steps' own blocks, nor the 250 MiB of tape may pile up. */
static void stay_within(long budget, int most_runs_per_step) {
  enum { STEPS = 2000 };
  free(gradient(simulate, (struct run){BINOMIAL, 1, 3, MOST_CELLS, 0}));
  long before = peak_bytes();
  double *got = gradient(simulate, (struct run){WITHIN, budget, STEPS, MOST_CELLS, 0});
  printf("%ld runs, %ld KiB\n", runs, (peak_bytes() - before) >> 10);
  CHECK(peak_bytes() - before <= budget + MIB);
  CHECK(runs > STEPS && runs <= most_runs_per_step * STEPS);
  check_same(got, gradient(simulate, (struct run){PERIODIC, 50, STEPS, MOST_CELLS, 0}));
}

/* The steps read all through the table, whose adjoints would take 32 MiB. */
static void long_table(void) {
  enum { STEPS = 4096 };
  free(gradient(simulate, (struct run){BINOMIAL, 1, 3, 20, 0}));
  long before = peak_bytes();
  row_length = ENTRIES / STEPS;
  free(gradient(simulate, (struct run){PERIODIC, 64, STEPS, 20, 0}));
  CHECK(peak_bytes() - before <= 16 * MIB);
}

static void on_disk(void) {
  char directory[] = "snapshots-XXXXXX";
  CHECK(mkdtemp(directory) && setenv("EBB_CHECKPOINT_DIR", directory, 1) == 0);
  stay_within(2 * MIB, 2);
  CHECK(remove(directory) == 0);
}

static void on_full_disk(void) {
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB});
  setenv("EBB_CHECKPOINT_DIR", ".", 1);
  stay_within(2 * MIB, 2);
}

static void steady(void) {
  free(gradient(settle, (struct run){NONE, 1, 30, MOST_CELLS, 0}));
  long before = peak_bytes();
  double *dx = gradient(settle, (struct run){NONE, 1, 1500, MOST_CELLS, 0});
  CHECK(fabs(dx[1] - 0.5 / sqrt(x[1])) < 1e-10 && peak_bytes() - before <= 2 * MIB);
}

/* A copy of the earlier cells for each cell would take gigabytes. */
static void cells(void) {
  free(gradient(solve_each_cell, (struct run){NONE, 0, 7, 20, 0}));
  long before = peak_bytes();
  double *dx = gradient(solve_each_cell, (struct run){NONE, 0, 7, MOST_CELLS, 0});
  for (int i = 0; i < MOST_CELLS; ++i)
    CHECK(fabs(dx[i] - 0.5 / sqrt(x[i])) < 1e-12);
  CHECK(peak_bytes() - before <= 16 * MIB);
}

static const struct refusal {
  const char *name;
  double (*f)(void *);
  struct run run;
} refusals[] = {
    {"no-snapshots", simulate, {BINOMIAL, 0, 5, 20, 0}},
    {"negative-period", simulate, {PERIODIC, -2, 1, 20, 0}},
    {"small-budget", simulate, {WITHIN, 100000, 5, MOST_CELLS, 0}},
    {"other-path", simulate, {BINOMIAL, 2, 9, 20, 12}},
    {"no-tolerance", settle, {NONE, 0, 50, 20, 0}},
    {"sums-its-iterates", settle, {NONE, 1, 50, 20, 1}},
    {"other-numbers", drift, {BINOMIAL, 3, 40, 20, 0}},
    {"other-numbers-in-bulk", drift, {BINOMIAL, 1, 9, MOST_CELLS, 0}},
    {"other-number-in-one-cell", glitch, {BINOMIAL, 1, 40, 1 << 17, 0}},
    {"test-before-the-loop", test_before_the_loop, {NONE, 1, 0, 0, 0}},
    {"no-iteration", settle, {NONE, 1, 0, 20, 0}},
    {"removed-loop", settle_once, {NONE, 0, 0, 0, 0}},
    {"small-run", simulate, {WITHIN, MIB, 40, 20, 0}},
};

int main(int argc, char **argv) {
  count_in_small_pages();
  CHECK(argc == 2);
  table = malloc(ENTRIES * sizeof *table);
  for (int i = 0; i < ENTRIES; ++i)
    table[i] = 1 + 1e-3 * (i % 101);
  for (int i = 0; i < MOST_CELLS; ++i)
    x[i] = 1 + 0.3 * sin(i);
  for (size_t i = 0; i < sizeof refusals / sizeof *refusals; ++i)
    if (!strcmp(argv[1], refusals[i].name))
      return gradient(refusals[i].f, refusals[i].run) == NULL;
  if (!strcmp(argv[1], "replays"))
    replays();
  else if (!strcmp(argv[1], "budget"))
    stay_within(16 * MIB, 2);
  else if (!strcmp(argv[1], "table"))
    long_table();
  else if (!strcmp(argv[1], "disk"))
    on_disk();
  else if (!strcmp(argv[1], "full-disk"))
    on_full_disk();
  else if (!strcmp(argv[1], "steady"))
    steady();
  else if (!strcmp(argv[1], "cells"))
    cells();
  else if (!strcmp(argv[1], "changed-context"))
    changed_context();
  else if (!strcmp(argv[1], "tangent-of-a-sum"))
    CHECK(slope_of_settling(false) == 0 && slope_of_settling(true) > 0);
  else if (!strcmp(argv[1], "broken-promise"))
    CHECK(gradient(fill_table, (struct run){NONE, 0, 600, 0, 0})[0] == 1800);
  else
    CHECK(!"a known scenario");
  return 0;
}
