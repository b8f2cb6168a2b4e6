/* Code whose arithmetic the compiler may neither fold nor move. */
#include "objectives.h"

#include <fenv.h>
#include <math.h>

OBJECTIVE(operations) {
  double sum = 0;
  for (int i = 0; i + 2 < INPUTS; ++i) {
    long double wide = x[i] / x[i + 1];
    sum += (double)(wide * wide) + fma(x[i], x[i + 2], -i) * sqrt(x[i]) + pow(x[i], x[i + 1]);
    sum -=
        (x[i] < 1 ? sin(x[i]) : fmax(x[i], 0.2)) * (floor(x[i] / 4) + ((int)(x[i] + 9) >> 4) + 1);
  }
  return sum;
}

static double quotient(int mode, double a, double b) {
  fesetround(mode);
  double result = a / b;
  fesetround(FE_TONEAREST);
  return result;
}

/* Two roundings of one quotient differ, even of constants. */
OBJECTIVE(intervals) {
  double low = quotient(FE_DOWNWARD, x[0], x[1]), high = quotient(FE_UPWARD, x[0], x[1]);
  return (low < high) * (quotient(FE_DOWNWARD, 1, 3) < quotient(FE_UPWARD, 1, 3)) * low * high;
}
