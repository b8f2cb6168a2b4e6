/* Loops at the edges of what the plan may assume. */
#include "objectives.h"

enum { LENGTH = 200 };

/* The optimiser knows neither these bounds nor where the arrays lie. */
int length = LENGTH - 32, shift = 1;
double pool[3 * LENGTH], *u = pool, *v = pool + LENGTH, *w = pool + 2 * LENGTH;

static void spread(const double *x) {
  for (int i = 0; i < 3 * LENGTH; ++i)
    pool[i] = x[i % INPUTS] * (1 + 0.001 * i);
}

static double gather(void) {
  double sum = 0;
  for (int i = 0; i < 3 * LENGTH; ++i)
    sum += (1 + i % 7) * pool[i];
  return sum;
}

/* Each store makes the compiler load u again. The two updates of u[i] must not become one around
 * that of u[i + 20], which a vector of them overlaps. */
OBJECTIVE(one_element_read_twice) {
  spread(x);
  for (int i = 0; i < length; ++i) {
    v[i] = u[i] * u[i] * u[i + 20];
    w[i] = u[i + 20] * u[i + 20] * u[i];
  }
  return gather();
}

OBJECTIVE(one_element_read_under_branches) {
  spread(x);
  for (int i = 0; i < length; ++i) {
    double t = u[i] * u[i];
    if (i % 3)
      t *= u[i + 1];
    v[i] = t;
    w[i] = u[i] * t;
  }
  return gather();
}

OBJECTIVE(upwind) {
  spread(x);
  for (int i = 1; i < length; ++i)
    if (i % 5 < 2)
      v[i] = u[i] * u[i] * u[i - 1];
    else
      w[i] = u[i] * u[i] * u[i + shift];
  return gather();
}

OBJECTIVE(last_value_and_sum) {
  spread(x);
  double last = 0, sum = 0;
  for (int i = 0; i < length; ++i) {
    last = u[i] * u[i + 1];
    sum += last;
  }
  return 100 * last + sum;
}

OBJECTIVE(reads_what_it_wrote_through_another_pointer) {
  spread(x);
  double *ahead = u + shift;
  for (int i = 0; i < length; ++i)
    ahead[i] = 0.3 * u[i] * u[i + 2];
  return gather();
}

int starts[] = {3, 20, 1, 9, 30};

/* The rows overlap, so the reverse sweep must take them last first. */
OBJECTIVE(rows_placed_by_an_index) {
  spread(x);
  for (int row = 0; row < 4 + shift; ++row)
    for (int i = 0; i < 99; ++i)
      v[starts[row] * shift + i] = u[20 * row + i] * u[20 * row + i];
  return gather();
}
