/* What the OpenMP test programs share. Every objective gives the same value, up to rounding,
 * whichever thread comes first, but its updates are not sums, so their adjoints need the order. */
#ifndef EBB_TESTS_OMP_COMMON_H
#define EBB_TESTS_OMP_COMMON_H

#include "objectives.h"

#include <math.h>
#include <omp.h>

enum { CELLS = 600, MOST_THREADS = 16 };

static inline double input(const double *x, int i) { return x[i % INPUTS] + 1e-3 * i; }

/* Every cell counts, each with a weight of its own. */
static inline double weigh(const double *u, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += (1 + i % 7) * u[i] * u[i];
  return sum / n;
}

/* Commutative and associative. */
static inline double merge(double a, double b) { return sqrt(a * a + b * b); }

#endif
