// Functions that are so large that the link cuts them into parts.
#include "objectives.h"
#include "repeat.h"

#include <math.h>

// NOLINTBEGIN(readability-function-size, readability-function-cognitive-complexity)

#define AT(i) x[(i) % INPUTS]
#define RATE(i) (sin(AT(i) * (1 + (i) * 0.01)) * AT((i) / 3))
#define REACT(i)                                                                                   \
  {                                                                                                \
    double rate = 0.01 * RATE(i);                                                                  \
    AT((i) + 1) -= rate;                                                                           \
    AT((i) / 2) += rate;                                                                           \
  }

static volatile int three = 3;

static double squares(const double *x) {
  double sum = 0;
  for (int i = 0; i < INPUTS; ++i)
    sum += (i + 1) * x[i] * x[i];
  return sum;
}

OBJECTIVE(long_block) {
  REPEAT_256(REACT, 0)
  return squares(x);
}

OBJECTIVE(live_values) {
  double rates[256], sum = 0;
#define KEEP(i) rates[i] = RATE(i);
#define PAIR(i) sum += rates[i] * rates[255 - (i)];
  REPEAT_256(KEEP, 0)
  REPEAT_256(PAIR, 0)
  return sum;
}

OBJECTIVE(branches) {
  double carried = x[0];
#define CHOOSE(i)                                                                                  \
  if ((i) % 5 < three)                                                                             \
    carried = 0.9 * carried + RATE(i);                                                             \
  else if ((i) > 100 && three == 3)                                                                \
    return carried * squares(x);
  REPEAT_128(CHOOSE, 0)
  return carried;
}

OBJECTIVE(huge_loop) {
  double carried = x[0], weights[three];
  for (int pass = 0; pass < 3; ++pass)
    weights[pass] = x[pass];
  for (int pass = 0; pass < three; ++pass) {
    REPEAT_128(REACT, 0)
    for (int i = 0; i < three; ++i)
      carried += 0.1 * carried * x[i] * weights[pass];
  }
  return carried + squares(x);
}

OBJECTIVE(many_loops) {
  double carried = x[0];
  int count = three;
#define SWEEP(n)                                                                                   \
  for (int i = 0; i < count; ++i)                                                                  \
    carried += 0.001 * carried * x[i + (n) % 2];
  REPEAT_64(SWEEP, 0)
  REPEAT_16(SWEEP, 0)
  REPEAT_16(SWEEP, 0)
  REPEAT_16(SWEEP, 0)
  return carried;
}

// NOLINTEND(readability-function-size, readability-function-cognitive-complexity)
