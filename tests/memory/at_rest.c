/* Fields of which most cells are at rest, or are passed over by a test for zero. */
#include "checks.h"

static volatile int size = SIZE;
static double x[SIZE], dx[SIZE];

static void differentiate(double (*objective)(void *)) {
  start_inputs(x, dx);
  ebb_var inputs[] = {ebb_wrt(x, dx, SIZE)};
  ebb_gradient(objective, NULL, inputs, 1);
}

static double wave[LARGE];

/* A front flips one more cell in each step, and each step reads them all. */
static double energy_behind_front(void *context) {
  for (long i = 0; i < LARGE; ++i)
    wave[i] = x[i % SIZE];
  double sum = 0;
  for (long step = 0, n = LARGE / SIZE * size; step < SIZE; ++step) {
    for (long i = 0; i < n; ++i)
      sum += wave[i] * wave[i];
    wave[step] = -wave[step];
  }
  return sum;
}

CHECK(cells_at_rest_are_copied_once) {
  differentiate(energy_behind_front);
  return is_power(dx, 2 * LARGE, 1) && taped_at_most(3 * sizeof wave / 2);
}

static double sources[LARGE], heat[LARGE], other_sources[SIZE], factors[SIZE];

__attribute__((noinline)) static void add_sources(long n, const double *q, const double *u) {
  for (long i = 0; i < n; ++i)
    if (q[i] != 0)
      heat[i] += q[i] * u[i];
}

static double masked_heat(void *context) {
  double sum = 0;
  for (long i = 0; i < LARGE; ++i)
    wave[i] = x[i % SIZE], heat[i] = 0;
  add_sources(LARGE / SIZE * size, sources, wave);
  for (long i = 0; i < LARGE; ++i)
    sum += heat[i];
  return sum;
}

/* The long way of each zero would take a frame on the tape. */
CHECK(passive_mask_keeps_its_short_cut) {
  for (long i = 0; i < SIZE; ++i)
    sources[i] = size == SIZE;
  differentiate(masked_heat);
  return is_power(dx, 1, 0) && taped_at_most(LARGE);
}

static double slope_at_zero(void *context) {
  double sum = 0;
  for (long i = 0; i < SIZE; ++i)
    other_sources[i] = x[i] - (int)(8 * x[i]) / 8.0, wave[i] = 1;
  for (long i = 0, n = size; i < n; ++i)
    if (other_sources[i] != 0)
      wave[i] += other_sources[i] * factors[i];
  for (long i = 0; i < SIZE; ++i)
    sum += wave[i];
  return sum;
}

CHECK(active_mask_takes_its_long_way) {
  for (long i = 0; i < SIZE; ++i)
    factors[i] = 3;
  differentiate(slope_at_zero);
  return is_power(dx, 3, 0);
}
