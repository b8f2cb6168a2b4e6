/* Loops that converge, with their buffers taking turns in different ways. */
#include "objectives.h"

#include <math.h>
#include <stdlib.h>

enum { N = INPUTS };

/* Returns the largest change. */
static double relax(double *next, const double *u, const double *source) {
  double change = 0;
  for (int i = 0; i < N; ++i) {
    double value = 0.45 * u[(i + 1) % N] + 0.4 * sin(u[i]) + 0.1 * source[i] * source[i];
    change = fmax(change, fabs(value - u[i]));
    next[i] = value;
  }
  return change;
}

static double weigh(const double *u, const double *x) {
  double sum = 0;
  for (int i = 0; i < N; ++i)
    sum += u[i] * u[i] * x[N - 1 - i];
  return sum;
}

OBJECTIVE(in_place, .iterative = true) {
  double u[N] = {0};
  do
    ebb_fixed_point(1e-13);
  while (relax(u, u, x) > 1e-15);
  return weigh(u, x);
}

OBJECTIVE(swapped_after_a_test, .iterative = true) {
  double a[N], b[N], *u = a, *next = b, *log = NULL;
  for (int i = 0; i < N; ++i)
    u[i] = x[i];
  for (int count = 0;; ++count) {
    ebb_fixed_point(1e-13);
    log = realloc(log, (count + 1) * sizeof *log);
    if ((log[count] = relax(next, u, x)) < 1e-15)
      break;
    double *old = u;
    u = next, next = old;
  }
  free(log);
  return weigh(u, x);
}

OBJECTIVE(three_by_index, .iterative = true) {
  double u[3][N] = {{0}};
  int count = 0;
  for (double change = 1; change > 1e-15; ++count) {
    ebb_fixed_point(1e-13);
    change = relax(u[(count + 1) % 3], u[count % 3], x);
  }
  return weigh(u[count % 3], x);
}

OBJECTIVE(allocated_anew, .iterative = true) {
  double *u = calloc(N, sizeof *u);
  for (double change = 1; change > 1e-15;) {
    ebb_fixed_point(1e-13);
    double *half = malloc(N * sizeof *half), *next = malloc(N * sizeof *next);
    change = relax(half, u, x);
    for (int i = 0; i < N; ++i)
      half[i] -= u[i];
    for (int i = 0; i < N; ++i)
      next[i] = u[i] + 0.9 * half[i];
    free(u), free(half);
    u = next;
  }
  double sum = weigh(u, x);
  free(u);
  return sum;
}

OBJECTIVE(implicit_steps, .iterative = true) {
  double y = x[0];
  for (int step = 0; step < 9; ++step) {
    ebb_checkpoint_binomial(2);
    double old = y, change = 1;
    while (fabs(change) > 1e-15) {
      ebb_fixed_point(1e-13);
      change = old + 0.3 * x[step] * cos(y) - y;
      y += change;
    }
  }
  return y * y;
}

/* The slow part is the one with the small adjoint, and then the one with the small tangent. */
OBJECTIVE(in_unlike_units, .iterative = true) {
  double density = 0, trace = 0, heat = 0;
  for (int count = 0; count < 900; ++count) {
    ebb_fixed_point(1e-13);
    density += 0.04 * (1e25 * x[0] * x[1] - density);
    trace += 0.05 * (1e-12 * x[2] * x[2] - trace);
    heat += 0.9 * (x[3] - heat);
  }
  return density / 1e25 + trace / 1e-12 + heat;
}

/* The slope is set once, and the limit does not depend on it. */
OBJECTIVE(frozen_jacobian, .iterative = true) {
  double y = x[1], slope = 0, first = 0, residual;
  int count = 0;
  do {
    ebb_fixed_point(1e-13);
    residual = y * y * y + 4 * y - 5 * x[0];
    if (count++ == 0)
      slope = 3 * y * y + 9, first = fabs(residual);
    y -= residual / slope;
  } while (fabs(residual) > 1e-14 * first && count < 200);
  return y;
}

OBJECTIVE(lagged_coefficient, .iterative = true) {
  double u = 1, conductivity = 0;
  for (int count = 0; count < 200; ++count) {
    ebb_fixed_point(1e-13);
    if (count % 5 == 0)
      conductivity = x[0] + 0.2 * sin(u);
    u += 0.5 * (x[1] / conductivity - u) / 2;
  }
  return u;
}

OBJECTIVE(checkpoints_in_an_iteration, .iterative = true) {
  double y = 0;
  for (int count = 0; count < 40; ++count) {
    ebb_fixed_point(1e-13);
    for (int step = 0; step < 7; ++step) {
      ebb_checkpoint_binomial(2);
      y = 0.8 * sin(y) + 0.2 * x[step];
    }
  }
  return y;
}

OBJECTIVE(marker_chosen_at_run_time, .iterative = true) {
  static volatile int steady;
  double sum = 0;
  for (steady = 0; steady < 2; ++steady) {
    double y = x[2];
    for (int count = 0; count < (steady ? 60 : 4); ++count) {
      steady ? ebb_fixed_point(1e-13) : ebb_checkpoint_binomial(2);
      y = 0.5 * sin(y) + x[0] * x[1];
    }
    sum += y;
  }
  return sum;
}
