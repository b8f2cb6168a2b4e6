/* Functions that are smooth and of ordinary size, though numbers on the way are not: huge or tiny,
 * infinite, exactly zero under a root, or rounded by a large addend. */
#include "objectives.h"

#include <complex.h>
#include <math.h>

#define OPAQUE __attribute__((noinline))

/* The optimiser cannot know these. */
int n = INPUTS - 1;
double huge = 1e200, tiny = 1e-200, wet[INPUTS] = {1, 0, 1, 1, 0};
float huge_float = 3e24f;
double kept[INPUTS];

/* Quotients and powers whose slopes are out of range. */

OBJECTIVE(quotients) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    double a = huge * x[i], b = tiny * x[i + 1];
    kept[i] = 1 / a;
    sum += a / (a + huge * x[0]) + tiny / b + x[i] * huge / a / a * huge + pow(a, -1.25) * 1e250;
  }
  for (int i = 0; i < n; ++i)
    sum += huge * kept[n - 1 - i] + 1e-170 * (1e-170 * (1e300 * x[i])) * 1e40;
  return sum;
}

OBJECTIVE(float_quotients, .single = true) {
  float sum = 0;
  for (int i = 0; i < 8; ++i) {
    float a = huge_float * (float)(1 + x[i]), b = (float)(1 + x[i + 1]) / huge_float;
    sum += huge_float / a + b / (b + 1 / huge_float) + 1e36f * powf(a, -1.5f);
    sum += __builtin_powif(a, n - INPUTS) * huge_float + ldexpf(b, 160) / huge_float;
  }
  return sum;
}

OBJECTIVE(complex_quotients) {
  double complex a = huge * (x[0] + x[1] * I), b = tiny * (x[2] + x[3] * I);
  return creal(huge / a) + cimag(tiny * x[4] / b) + carg(a) + cimag(clog(b));
}

/* Infinite adjoints that meet a zero. */

OPAQUE static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += a[i] * b[i];
  return sum;
}

OPAQUE static double sum_of_roots(const double *values) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += sqrt(values[i]);
  return sum;
}

/* Ahead of a shock, speeds fall off until their squares are zero. */
OBJECTIVE(lengths_that_underflow) {
  double sum = 0, scale = 1;
  for (int i = 0; i + 2 < n; ++i, scale *= 1e-11) {
    double u = scale * x[i], v = scale * x[i + 1], w = scale * x[i + 2];
    double across = (u - v) * (u - v) + w * w, along = (u + v) * (u + v) + (w - u) * (w - u);
    sum += x[i] * sqrt(across < along ? along : across) + sqrt(0.5 * (u * u));
  }
  return sum;
}

OBJECTIVE(distances_to_all_points) {
  double sum = 0;
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < n - 26; ++j) {
      double square = 0;
      for (int k = 0; k < n - 28; ++k) {
        double gap = (i - j) + 0.2 * (x[3 * i + k] - x[3 * j + k]);
        square += x[20 + k] * gap * gap;
      }
      sum += exp(-sqrt(square)) + cbrt(square) + pow(square, 0.3 + 0.1 * x[25]);
    }
  return sum;
}

/* A loop that runs in vectors, some of whose lanes have a base of zero or a negative one. */
double exponents[] = {1.4, 1, 3};
OBJECTIVE(powers_of_dry_cells) {
  for (int i = 0; i < n; ++i)
    kept[i] = pow(wet[i] * x[i], exponents[0]) / (1 + x[i]) + pow(wet[i] * x[i], exponents[1]) +
              pow(0.2 - x[i], exponents[2]) / (2 + x[i + 1]);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += kept[i] * x[i];
  return sum;
}

OBJECTIVE(variogram) {
  double places[INPUTS];
  double sum = 0;
  for (int i = 0; i < n; ++i)
    places[i] = i + 0.3 * x[i];
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      sum += exp(-pow(fabs(places[i] - places[j]) / x[0], 0.7));
  return sum;
}

OBJECTIVE(speeds_at_rest) {
  for (int i = 0; i < n; ++i) {
    double u = wet[i] * x[i], v = wet[i] * x[i + 1];
    kept[i] = 0.5 * (u * u + v * v);
  }
  return sum_of_roots(kept);
}

OBJECTIVE(masked_before_root) {
  for (int i = 0; i < n; ++i)
    kept[i] = wet[i] * exp(x[i]);
  return sum_of_roots(kept);
}

OBJECTIVE(norm_at_rest) {
  double still[INPUTS];
  for (int i = 0; i < n; ++i)
    still[i] = wet[1] * (x[i] + 1) - wet[4];
  volatile double square = dot(still, still, n);
  return x[0] * x[1] + sqrt(square) + acos(cos(still[2]));
}

/* Infinite tangents that meet a zero. */

OPAQUE static double saturate(const double *values) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += 1 / (1 + values[i]) + atan(values[i]) + tanh(values[i]) + exp(-values[i]) +
           erf(values[i]) + pow(1 + values[i], -0.5) + atan2(2, values[i]);
  return sum;
}

OBJECTIVE(saturated) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    /* The tangent overflows at 709, and the value only at 710. */
    double rate = i % 3 ? x[i] : i % 2 ? 2000 * x[i] : 709 + 0.5 * sin(1000 * x[i]);
    kept[i] = exp(rate);
    sum += x[0] / (1 + kept[i]) + x[1] / cosh(rate) + exp(2.5 * x[2] * log(wet[i] * x[i]));
  }
  return sum + saturate(kept);
}

OBJECTIVE(float_saturated, .single = true) {
  float sum = 0;
  for (int i = 0; i < 9; ++i) {
    float rate = i % 3 ? x[i] : i % 2 ? 300 * x[i] : 88 + 0.5 * sin(1000 * x[i]);
    float ratio = (i % 2 ? 1 : huge_float) * (float)x[i];
    sum += (float)x[0] / (1 + expf(rate)) + 1 / (1 + ratio * ratio);
  }
  return sum;
}

/* Long doubles beyond the range of a double. */

OPAQUE static void weigh(long double *weights, const double *x, long double size) {
  for (int i = 0; i < 4; ++i) {
    weights[i] = 1;
    for (int k = 0; k < 12; ++k)
      weights[i] *= size * (3 + x[i + k]);
  }
}

OBJECTIVE(long_likelihoods) {
  long double low[4], high[4], total = 0;
  weigh(low, x, 1e-150L);
  weigh(high, x + 8, 1e150L);
  for (int i = 0; i < 4; ++i)
    total += low[i];
  return low[1] / total + 1e-3 * logl(total) + 1e-14L * high[0] * fmaxl(low[2], -low[3]) +
         sqrtl(high[1]) / powl(high[2], 0.5L);
}

OBJECTIVE(long_softmax) {
  long double sum = 0, squares = 0;
  for (int i = 0; i < n; ++i) {
    long double large = huge * x[i];
    sum += expl(-2000 - (long double)x[i]);
    squares += large * large;
  }
  int exponent;
  return expl(-2000.0L - x[0]) / sum + (double)sqrtl(squares) * tiny +
         ldexpl(frexpl(sum, &exponent), exponent + 2885);
}

/* Rounding by addends that are no literals. */

volatile double shifter;
double stored_shifter;

static void set_shifters(void) {
  shifter = ldexp(3, n + 20);
  stored_shifter = 0x1.8p52;
}

OPAQUE static double round_by(double value, double by) { return value - by + by; }

OPAQUE static double round_either_way(double value, double size) {
  volatile double pushed = value + copysign(size, value);
  return pushed - copysign(size, value);
}

OPAQUE static float round_float(float value, float by) { return value + by - by; }

typedef double pair __attribute__((vector_size(16)));
OPAQUE static pair round_pair(pair values, pair by) { return values + by - by; }

OPAQUE static void add_to_all(double *to, const double *from, double addend) {
  for (int i = 0; i < n; ++i)
    to[i] = from[i] + addend;
}

OBJECTIVE(shifters, .setup = set_shifters) {
  double sum = 0, whole = ldexp(1, n + 21);
  for (int i = 0; i < 8; ++i) {
    double a = i - 3.8 + 0.1 * x[i], sign = i < 4 ? -1 : 1;
    pair both = round_pair((pair){a, 2 * a + 0.5}, (pair){shifter, 3});
    sum += x[8] * (a + shifter - shifter) + x[9] * round_by(a, shifter) +
           x[10] * round_either_way(a, whole) + x[11] * round_float(a, ldexpf(3, n - 9)) +
           x[12] * both[0] + x[13] * both[1] + x[14] * (a + sign * whole - sign * whole) +
           x[15] * round_by(a, 4 * shifter);
  }
  return sum;
}

OBJECTIVE(shifted_in_two_passes, .setup = set_shifters) {
  double phases[INPUTS];
  for (int i = 0; i < n; ++i)
    phases[i] = i + 0.1 * x[i];
  add_to_all(kept, phases, stored_shifter);
  add_to_all(kept, kept, -stored_shifter);
  return dot(kept, x, n);
}

/* Sums that round a lot, and are no steps. */

OPAQUE static double two_sum(double a, double b, double *error) {
  double sum = a + b, of_b = sum - a;
  *error += (a - (sum - of_b)) + (b - of_b);
  return sum;
}

OBJECTIVE(compensated_sums, .setup = set_shifters) {
  double total = 0;
  for (int k = 0; k < 3; ++k) {
    double offset = (double[]){shifter, 1e16, 1}[k], sum = offset, error = 0;
    double kahan = offset, lost = 0;
    for (int i = 0; i < n; ++i) {
      double term = x[i] * x[i + 1], corrected = term - lost, next = kahan + corrected;
      lost = (next - kahan) - corrected;
      kahan = next;
      sum = two_sum(sum, term, &error);
    }
    total += ((sum - offset) + error) + ((kahan - offset) - lost);
  }
  return total + round_by(x[0] * x[1], 1024) + round_by(1e17 * x[2], 3e17) * 1e-17;
}
