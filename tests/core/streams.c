/* A loop through STREAMS arrays of unknown length, which 8 forward lanes make nine times as many.
 */
#include <ebb/ebb.h>
#include <stdio.h>

enum { FIELDS = STREAMS / 2, CELLS = 51, COUNT = FIELDS * CELLS, LANES = 8 };
static volatile long cells = CELLS;
static double before[COUNT], after[COUNT];

static double multiply(void *context) {
  for (long i = 0, n = cells; i < n; ++i)
#pragma clang loop unroll(full)
    for (int k = 0; k < FIELDS; ++k)
      after[k * n + i] = before[k * n + i] * before[(k + 1) % FIELDS * n + i];
  return 0;
}

int main(void) {
  static double directions[LANES][COUNT], tangents[LANES][COUNT];
  for (int i = 0; i < COUNT; ++i) {
    before[i] = 1 + i % 7;
    for (int lane = 0; lane < LANES; ++lane)
      directions[lane][i] = (i + lane) % 5 - 2;
  }
  ebb_var vars[] = {ebb_wrt(before, directions[0], COUNT), ebb_output(after, tangents[0], COUNT)};
  double slopes[LANES];
  ebb_directionals(LANES, multiply, NULL, vars, 2, slopes);
  int wrong = 0;
  for (int lane = 0; lane < LANES; ++lane)
    for (int i = 0; i < COUNT; ++i) {
      int next = (i + CELLS) % COUNT;
      wrong += tangents[lane][i] !=
               directions[lane][i] * before[next] + before[i] * directions[lane][next];
    }
  printf("%d tangents are wrong\n", wrong);
  return wrong != 0;
}
