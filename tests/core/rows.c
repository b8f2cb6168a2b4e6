/* Loops that divide their counter, and are split into rows. The harness holds each mode's value
 * against that of a plain call, in which the loop is as written. */
#include "objectives.h"

#include <limits.h>

enum { LENGTH = 240 };

/* The optimiser knows none of these. */
volatile int lengths[] = {1, 7, 40, LENGTH, -9}, cells = LENGTH, first = -50;
volatile unsigned nearly_largest = UINT_MAX - 100;
double u[LENGTH], v[LENGTH];

static void spread(const double *x) {
  for (int i = 0; i < LENGTH; ++i)
    u[i] = x[i % INPUTS] * (1 + 0.001 * i), v[i] = 0;
}

static double gather(void) {
  double sum = 0;
  for (int i = 0; i < LENGTH; ++i)
    sum += (1 + i % 7) * v[i] / LENGTH;
  return sum;
}

OBJECTIVE(periodic) {
  spread(x);
  for (int turn = 0; turn < 4; ++turn)
    for (int i = 0, n = lengths[turn]; i < n; ++i)
      v[i] += u[(i + 1) % n] * u[(i + n - 1) % n] * u[i];
  return gather();
}

OBJECTIVE(signs_and_a_recurrence) {
  spread(x);
  double carried = 0;
  for (int turn = 0; turn < 5; ++turn)
    for (int k = first, end = k + cells / 2, n = lengths[turn]; k < end; ++k)
      carried = 0.99 * carried + 0.1 * u[100 + k % n] * u[100 + k / n];
  return carried;
}

OBJECTIVE(dividend_that_wraps) {
  spread(x);
  unsigned n = lengths[2], start = nearly_largest;
  for (int i = 0, end = cells; i < end; ++i)
    v[i] = u[(start + i) % n] * u[i];
  return gather();
}

OBJECTIVE(collapsed) {
  spread(x);
  int n = lengths[1] + 2, m = lengths[2] / 10, layers = cells / 40;
#pragma omp parallel for collapse(3)
  for (int k = 1; k < layers; ++k)
    for (int j = 0; j < m; ++j)
      for (int i = 1; i < n; ++i) {
        int at = (k * m + j) * n + i;
        v[at] = u[at - 1] * u[at - n * m] * (i + 2 * j + 3 * k);
      }
#pragma omp parallel for collapse(2) schedule(dynamic, 11)
  for (int j = 0; j < layers * m; ++j)
    for (int i = 0; i < n; ++i)
      v[j * n + i] += u[j] * u[i] * v[j * n + i];
  return gather();
}
