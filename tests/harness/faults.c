/* Derivatives written by hand, each with one fault that the harness must find. */
#include "objectives.h"

#include <stdlib.h>
#include <string.h>

static bool has(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

/* What is left to do in the further modes. */
static void further(enum objective_mode mode, double first, double second, double *dx,
                    double *more) {
  if (mode == OBJECTIVE_RECORD)
    dx[0] += first * (1 + has("recording"));
  for (int lane = 0; mode == OBJECTIVE_REVERSE_LANES && lane < REVERSE_LANES; ++lane)
    dx[lane * INPUTS] += first * more[has("reverse-lane") && lane == 4 ? 0 : lane];
  for (int lane = 0; mode == OBJECTIVE_FORWARD_LANES && lane < FORWARD_LANES; ++lane)
    more[lane] = first * dx[has("forward-lane") ? 0 : lane * INPUTS];
  if (mode == OBJECTIVE_HESSIAN)
    more[0] +=
        second * (dx[0] * (has("curvature") ? 1 + 1e-5 : 1) + dx[1] * has("asymmetry") * 1e-9);
}

static double square(enum objective_mode mode, double *x, double *dx, double *slope) {
  static int gradients;
  const double factor = has("flat") ? 0 : 1, value = factor * x[0] * x[0];
  const double derivative = 2 * factor * x[0] * (has("both-modes") ? 1 + 1e-5 : 1);
  further(mode, derivative, 2 * factor, dx, slope);
  if (mode == OBJECTIVE_FORWARD)
    *slope = derivative * dx[0] * (has("one-mode") ? 1 + 1e-10 : 1);
  if (mode != OBJECTIVE_REVERSE)
    return value;
  dx[0] = (has("overwrites") ? 0 : dx[0]) + derivative * (has("second-run") ? ++gradients : 1);
  x[1] += has("memory");
  return value + has("value");
}

__attribute__((constructor)) static void register_square(void) {
  static const struct objective entry = {
      .name = "square", .evaluate = square, .more_modes = EVERY_MODE};
  register_objective(&entry);
}
