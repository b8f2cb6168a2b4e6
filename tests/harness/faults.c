/* Derivatives written by hand, each with one fault that the harness must find. */
#include "objectives.h"

#include <stdlib.h>
#include <string.h>

static bool has(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static double square(enum objective_mode mode, double *x, double *dx, double *slope) {
  static int gradients;
  const double factor = has("flat") ? 0 : 1, value = factor * x[0] * x[0];
  const double derivative = 2 * factor * x[0] * (has("both-modes") ? 1 + 1e-5 : 1);
  if (mode == OBJECTIVE_FORWARD)
    *slope = derivative * dx[0] * (has("one-mode") ? 1 + 1e-10 : 1);
  if (mode != OBJECTIVE_REVERSE)
    return value;
  dx[0] = (has("overwrites") ? 0 : dx[0]) + derivative * (has("second-run") ? ++gradients : 1);
  x[1] += has("memory");
  return value + has("value");
}

__attribute__((constructor)) static void register_square(void) {
  static const struct objective entry = {.name = "square", .evaluate = square};
  register_objective(&entry);
}
