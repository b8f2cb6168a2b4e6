// One stage of a model. It is compiled many times, with another STAGE each time, so that the
// program is large enough to be cut into partitions, and its local names clash.
#include "repeat.h"

#include <stdio.h>

#ifndef STAGE
#define STAGE 0
#endif
#ifndef SLOPE
#define SLOPE 1
#endif

static int calls;

__attribute__((noinline)) static void announce(int loudly) {
  ++calls;
  if (loudly)
    printf("call %d of stage %d\n", calls, STAGE);
#ifdef MORE_TEXT
  if (loudly > 1)
    puts("one more string");
#endif
}

#define NAME_OF(stage) stage_##stage
#define NAME(stage) NAME_OF(stage)

// Its derivative by x[i] is 2 * SLOPE * (STAGE + i) * x[i].
__attribute__((noinline)) double NAME(STAGE)(const double *x, int loudly) {
  double sum = 0;
  // A function with a long loop is not inlined into the objective.
  for (int i = 0; i <= loudly * loudly; ++i)
    announce(loudly);
#define TERM(i) sum += SLOPE * (STAGE + (i)) * x[i] * x[i];
  REPEAT_64(TERM, 0)
  return sum;
}
