/* Vector loops whose masks are all on, all off or mixed, and stack objects that only some calls
 * use. */
#include "objectives.h"

#include <math.h>

enum { LENGTH = 203 };

volatile int cells = LENGTH;
double u[LENGTH], v[LENGTH], w[LENGTH];
int is_wet[LENGTH];

static void spread(const double *x) {
  for (int i = 0; i < LENGTH; ++i) {
    u[i] = x[i % INPUTS] * (1 + 0.001 * i), v[i] = 0.5 * u[i], w[i] = 1;
    is_wet[i] = i < 50 || (i > 120 && i % 3 != 0);
  }
}

static double gather(void) {
  double sum = 0;
  for (int i = 0; i < LENGTH; ++i)
    sum += (1 + i % 7) * v[i] * w[i] / LENGTH;
  return sum;
}

OBJECTIVE(land_and_sea) {
  spread(x);
  for (int i = 1, n = cells; i < n - 1; ++i)
    if (is_wet[i]) {
      v[i] = v[i] * u[i - 1] + u[i] * u[i + 1];
      w[i] = u[i] / (1 + v[i]);
    }
  return gather();
}

/* The sum goes on through the vectors that are skipped. */
OBJECTIVE(newton_until_converged) {
  spread(x);
  double sum = 0;
  for (int turn = 0; turn < 4; ++turn)
    for (int i = 0, n = cells; i < n; ++i) {
      if (is_wet[i]) {
        v[i] -= 0.5 * (v[i] * v[i] - u[i]) / v[i];
        is_wet[i] = i > 30 * turn;
      }
      sum += 0.01 * u[i] * v[i];
    }
  return sum + gather();
}

__attribute__((noinline)) static double combine(const double *pair) { return pair[0] * pair[1]; }

__attribute__((noinline)) static double use_if(int wanted, double value) {
  double pair[2];
  if (!wanted)
    return value;
  pair[0] = value, pair[1] = sin(value);
  return combine(pair);
}

OBJECTIVE(object_that_is_seldom_used) {
  double sum = 0;
  for (int i = 0; i < INPUTS; ++i)
    sum += use_if(i % 2, x[i]);
  return sum;
}
