// A huge function that reaches memory only through its arguments, until the link puts the globals
// in their place.
#include "objectives.h"
#include "repeat.h"

#include <math.h>

// NOLINTBEGIN(readability-function-size)

double amounts[64], changes[64];

__attribute__((noinline)) void react(const double *amount, double *change){
#define CHANGE(i)                                                                                  \
  change[(i) % 61] +=                                                                              \
      0.001 * exp(-0.001 * (i) * amount[(i) % 59]) * amount[(i) % 53] - 0.01 * change[(i) % 47];
    REPEAT_256(CHANGE, 0) REPEAT_256(CHANGE, 256) REPEAT_256(CHANGE, 512) REPEAT_256(CHANGE, 768)}

OBJECTIVE(global_arguments) {
  for (int i = 0; i < 64; ++i)
    amounts[i] = x[i % INPUTS], changes[i] = 0;
  for (int i = 1; i <= 2; ++i) {
    amounts[0] = i * x[0];
    react(amounts, changes);
  }
  amounts[0] = 0;
  return changes[0] + changes[1] * changes[2];
}

// NOLINTEND(readability-function-size)
