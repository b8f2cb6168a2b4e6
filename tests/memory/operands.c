/* Kernels that are given a passive operand in one call, and an active one in the next. */
#include "checks.h"

enum { ROWS = 500, POINTS = ROWS * SIZE, STEPS = 8 };
static volatile int rows = ROWS;
static double x[SIZE], dx[SIZE];

static void differentiate(double (*objective)(void *)) {
  start_inputs(x, dx);
  ebb_var inputs[] = {ebb_wrt(x, dx, SIZE)};
  ebb_gradient(objective, NULL, inputs, 1);
}

struct view {
  const double *at;
};

#define TERM(k)                                                                                    \
  (to[j * SIZE + i + (k)] = scale * left->at[j * SIZE + i + (k)] * right[j * SIZE + i + (k)])
#define FOUR(k) (TERM(k), TERM((k) + 1), TERM((k) + 2), TERM((k) + 3))

/* It is too long to be inlined. Its factors are a real, an array, and the array of a view. */
OPAQUE static void multiply(double *to, double scale, const struct view *left,
                            const double *right) {
  for (long j = 0, n = rows; j < n; ++j)
    for (long i = 0; i < SIZE; i += 20)
      FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16);
}

static double ones[POINTS], table[POINTS], field[POINTS], next[POINTS];

static void start_field(void) {
  for (long p = 0, n = rows; p < n * SIZE; ++p)
    field[p] = x[p % SIZE];
}

static double sum_of(const double *values) {
  double sum = 0;
  for (long p = 0, n = rows; p < n * SIZE; ++p)
    sum += values[p];
  return sum;
}

static void fill_ones(void) {
  for (long p = 0; p < POINTS; ++p)
    ones[p] = 1;
}

static double from_either_side(void *context) {
  const struct view of_ones = {ones}, of_next = {next};
  start_field();
  for (int step = 0; step < STEPS; ++step) {
    multiply(next, 4, &of_ones, field);
    multiply(field, 0.5, &of_next, ones);
  }
  return sum_of(field);
}

/* One clone for both calls would tape the field twice in each step. */
CHECK(linear_steps_tape_no_field) {
  fill_ones();
  differentiate(from_either_side);
  return is_power(dx, ROWS << STEPS, 0) && taped_at_most(sizeof field / 2);
}

/* The table is passive, but holds other numbers by the time of the reverse sweep. */
static double with_changing_table(void *context) {
  const struct view of_table = {table}, of_next = {next};
  start_field();
  for (int step = 1; step <= 3; ++step) {
    for (long p = 0; p < POINTS; ++p)
      table[p] = step;
    multiply(next, 1, &of_table, field);
    multiply(field, 1, &of_next, table);
  }
  return sum_of(field);
}

CHECK(passive_operand_may_change) {
  differentiate(with_changing_table);
  return is_power(dx, 36 * ROWS, 0);
}

/* The view has held the ones, and the scale has been a constant. */
static double with_view_moved(void *context) {
  struct view moved = {ones};
  start_field();
  multiply(next, 1, &moved, field);
  moved.at = next;
  multiply(field, next[0] / x[0], &moved, next);
  return sum_of(field);
}

CHECK(operand_may_become_active) {
  fill_ones();
  differentiate(with_view_moved);
  return is_power(dx, 2 * ROWS, 1);
}
