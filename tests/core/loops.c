/* Loops at the edges of what the plan may assume. */
#include "objectives.h"

#include <math.h>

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

/* The optimiser merges the two conditional updates into one, whose addresses meet in a vector. */
OBJECTIVE(conditional_reads_that_cross) {
  spread(x);
  for (long i = 0; i < length; ++i)
    v[i] = w[i] * w[i] * w[i] - (i % 3 ? u[i + 4] : 0.5 * u[length - i]);
  return gather();
}

/* No chain can join reads whose distance is known only at run time. It takes several strips. */
OBJECTIVE(neighbours_at_a_run_time_distance) {
  static double in[1400], out[1400];
  for (int i = 0; i < 1400; ++i)
    in[i] = x[i % INPUTS] * (1 + 0.001 * i);
  for (long i = 0; i < 8L * length; ++i)
    out[i] = in[i] * in[i + 2L - shift] * in[i + 3L - shift];
  double sum = 0;
  for (int i = 0; i < 1400; ++i)
    sum += (1 + i % 7) * out[i];
  return sum;
}

double spoilt[LENGTH] = {
    [3] = __builtin_nan(""), [50] = __builtin_inf(), [51] = -__builtin_inf(), [90] = 1e300};

/* Products that are not finite, and never reach the result: in a vector loop and in a scalar one.
 */
OBJECTIVE(masked_infinities) {
  spread(x);
  for (int i = 0; i < length; ++i)
    v[i] = u[i] * spoilt[i] * spoilt[i] * u[i + 1];
  double state = 1;
  for (int i = 0; i < length; ++i) {
    w[i] = state * spoilt[i] * spoilt[i] * u[i];
    state = 0.5 * state + u[i] * u[i];
  }
  for (int i = 0; i < length; ++i)
    if (spoilt[i] != 0)
      v[i] = w[i] = 0;
  return gather() * state;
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

/* Each pair of scales is out of range when multiplied first. */
OBJECTIVE(scales_that_must_stay_apart) {
  double sum = 0;
  for (int i = 0; i < INPUTS * shift; ++i)
    pool[i] = 1e-200 * x[i];
  for (int i = 0; i < INPUTS * shift; ++i)
    sum += (pool[i] * 1e180) * (pool[i] * 1e180);
  return sum * 1e40;
}

float momenta[INPUTS];

OBJECTIVE(scales_in_single_precision, .single = true) {
  float energy = 0;
  for (int i = 0; i < INPUTS * shift; ++i)
    momenta[i] = 1e24F * (float)x[i];
  for (int i = 0; i < INPUTS * shift; ++i)
    energy += (momenta[i] * 1.4e-24F) * (momenta[i] * 1.4e-24F);
  return energy;
}

/* A step's inspection may stand for the next only while the indices stay the same. Here they come
 * to reach what the loop writes, and then leave the range that was copied. */
int neighbours[2 * LENGTH], row_start[LENGTH + 1];

OBJECTIVE(indices_that_change) {
  spread(x);
  for (int k = 0; k < 2 * LENGTH; ++k)
    neighbours[k] = 7 * k % 50;
  for (int step = 0; step < 7; ++step) {
    if (step == 2 || step == 4)
      neighbours[2 * length - 1] = step == 2 ? LENGTH + length - 2 : LENGTH - 1;
    for (int i = 0; i < length; ++i)
      v[i] = u[neighbours[2 * i]] * u[neighbours[2 * i + 1]];
    for (int i = 0; i < length; ++i)
      u[i] = 0.5 + 0.2 * v[i];
  }
  return gather();
}

OBJECTIVE(rows_that_change) {
  spread(x);
  for (int k = 0; k < 2 * LENGTH; ++k)
    neighbours[k] = k < length ? 3 * k % 40 : k - length + 20;
  for (int step = 0; step < 6; ++step) {
    for (int i = 0; i <= length; ++i)
      row_start[i] = step / 2 == 1 ? 2 * i : i;
    for (int i = 0; i < length; ++i) {
      double product = 1;
      for (int k = row_start[i]; k < row_start[i + 1]; ++k)
        product *= u[neighbours[k]];
      v[i] = product;
    }
    for (int i = 0; i < LENGTH; ++i)
      u[i] = 0.5 + 0.2 * v[i];
  }
  return gather();
}

/* The same indices, with other arrays: in the last steps the loop reads what it writes. */
OBJECTIVE(arrays_that_change) {
  spread(x);
  for (int k = 0; k < LENGTH; ++k)
    neighbours[k] = 11 * k % length;
  for (int step = 0; step < 5; ++step) {
    double *from = pool + step % 2 * LENGTH, *to = step < 3 ? pool + (1 - step % 2) * LENGTH : from;
    for (int i = 0; i < length; ++i)
      to[i] = 0.6 + 0.2 * from[neighbours[i]] * from[neighbours[i]];
  }
  return gather();
}

/* Temporaries that outlive their loop, as those of a Fortran module do. */
OBJECTIVE(last_values) {
  spread(x);
  double flux = 0, mean = 0;
  for (int row = 1; row < 9; ++row)
    for (int i = row * 20, end = i + length / 10; i < end; ++i) {
      mean = u[i - 1] + u[i + 20 * shift];
      flux = mean * (u[i + 1] - u[i]);
      v[i] = u[i] + flux * mean;
    }
  return flux * mean + v[21] * v[175];
}

OBJECTIVE(last_value_of_a_staged_loop) {
  spread(x);
  double rate = 0;
  for (int i = 0; i < length; ++i) {
    double other = u[i * 7 % LENGTH];
    rate = sqrt(1 + other * other * u[i] * u[i]) / (3 + other * other);
    v[i] = rate * rate * u[i];
  }
  return rate * v[5] + v[length - 1];
}

/* All iterations have a part in this one. */
OBJECTIVE(last_value_of_a_partial_sum) {
  spread(x);
  double sum = 0, halfway = 0;
  for (int i = 0; i < length; ++i) {
    halfway = sum + u[i] * u[i];
    sum = halfway + v[i] * u[i];
  }
  return halfway * sum;
}
