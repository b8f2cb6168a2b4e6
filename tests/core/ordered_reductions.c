/* Loops that sum in order. In every mode they give the bits of a plain call, and the right slope.
 */
#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>

enum { MOST = 67, LANES = 3 };
static int length, failures;

/* Enough work to be worth vectors, and of sizes that make the order of a sum show. */
static inline double work(double v) { return (v * v * v - 1.5) / (0.1 + v) / (v * v + 1e-3) / v; }

static double plain_sum(void *context) {
  const double *x = context;
  double sum = 0;
  for (int i = 0; i < length; ++i)
    sum += work(x[i]);
  return sum;
}

static double sum_of_products(void *context) {
  const double *x = context;
  double sum = x[0];
  for (int i = 0; i < length; ++i)
    sum -= x[i] * work(x[i]);
  return sum;
}

static double some_terms(void *context) {
  const double *x = context;
  double sum = x[0];
  for (int i = 0; i < length; ++i) {
    double term = work(x[i]);
    if (term > 0)
      sum += term;
  }
  return sum;
}

static double two_sums(void *context) {
  const double *x = context;
  double a = 0, b = x[1];
  for (int i = 0; i < length; ++i) {
    a += work(x[i]);
    b += work(x[i] + 2);
  }
  return a / b;
}

static double with_a_clock(void *context) {
  const double *x = context;
  double sum = 0, time = 1, step = x[0];
  for (int i = 0; i < length; ++i) {
    sum += work(x[i]) * work(x[i] + 2);
    time += step;
  }
  return sum / time;
}

static double decaying_sum(void *context) {
  const double *x = context;
  double sum = x[0];
  for (int i = 0; i < length; ++i)
    sum = 0.9 * sum + work(x[i]);
  return sum;
}

/* In these three the loop uses its sum for more than the next one. */
static double sum_fed_back(void *context) {
  const double *x = context;
  double sum = x[0], other = 0;
  for (int i = 0; i < length; ++i) {
    other += work(x[i]) * sum;
    sum += work(x[i] + 2);
  }
  return other + sum;
}

static double sum_before_last(void *context) {
  const double *x = context;
  double sum = x[0], before = 0;
  for (int i = 0; i < length; ++i) {
    before = sum;
    sum += work(x[i]);
  }
  return before + 2 * sum;
}

static double partial_sums(void *context) {
  static double kept[MOST];
  const double *x = context;
  double sum = x[0];
  for (int i = 0; i < length; ++i)
    kept[i] = sum += work(x[i]);
  return length ? sum * kept[length / 2] : sum;
}

static double in_float(void *context) {
  const double *x = context;
  float sum = 0;
  for (int i = 0; i < length; ++i)
    sum += (float)work(x[i]);
  return sum;
}

static void expect(int holds, const char *name, const char *what) {
  if (!holds)
    printf("%s, over %d terms: %s is wrong\n", name, length, what);
  failures += !holds;
}

static void check(const char *name, double (*f)(void *), double tolerance) {
  for (length = 0; length <= MOST; ++length) {
    double x[MOST], gradient[MOST] = {0}, directions[LANES][MOST], slope, slopes[LANES];
    for (int i = 0; i < MOST; ++i) {
      x[i] = 0.05 + 0.21 * (i * 7 % 11) + 1e-3 * i;
      for (int lane = 0; lane < LANES; ++lane)
        directions[lane][i] = cos(i * (lane + 1.0));
    }
    ebb_var back = ebb_wrt(x, gradient, MOST), forth = ebb_wrt(x, directions[0], MOST);
    double value = f(x);
    expect(ebb_gradient(f, x, &back, 1) == value, name, "the value with a gradient");
    expect(ebb_directional(f, x, &forth, 1, &slope) == value, name, "the value with a tangent");
    expect(ebb_directionals(LANES, f, x, &forth, 1, slopes) == value, name, "the value with lanes");
    for (int lane = 0; lane < LANES; ++lane) {
      double wanted = 0, allowed = 0;
      for (int i = 0; i < MOST; ++i) {
        wanted += gradient[i] * directions[lane][i];
        allowed += tolerance * fabs(gradient[i] * directions[lane][i]);
      }
      expect(fabs(slopes[lane] - wanted) <= allowed, name, "a lane's slope");
      expect(lane > 0 || fabs(slope - wanted) <= allowed, name, "the slope");
    }
  }
}

#define CHECK(f, tolerance) check(#f, f, tolerance)

int main(void) {
  CHECK(plain_sum, 1e-12);
  CHECK(sum_of_products, 1e-12);
  CHECK(some_terms, 1e-12);
  CHECK(two_sums, 1e-12);
  CHECK(with_a_clock, 1e-12);
  CHECK(decaying_sum, 1e-12);
  CHECK(sum_fed_back, 1e-12);
  CHECK(sum_before_last, 1e-12);
  CHECK(partial_sums, 1e-12);
  CHECK(in_float, 1e-5);
  return failures != 0;
}
