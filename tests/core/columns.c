/* A nest that writes whole structs, and tapes three columns. Both of its sweeps must run in vectors
 * without the vectoriser's own tests for overlap, which the fields of one struct would fail. */
#include <ebb/ebb.h>
#include <stdio.h>

enum { SIDE = 23, CELLS = SIDE * SIDE, ARRAYS = 6 };
static volatile int side = SIDE;
static double x[ARRAYS][CELLS];
static struct {
  double first, second;
} flux[CELLS];

static double objective(void *context) {
  static double a[CELLS], b[CELLS], c[CELLS], d[CELLS], e[CELLS], f[CELLS];
  int n = side;
  for (int i = 0; i < CELLS; ++i)
    a[i] = x[0][i], b[i] = x[1][i], c[i] = x[2][i], d[i] = x[3][i], e[i] = x[4][i], f[i] = x[5][i];
  for (int j = 0; j < n; ++j)
    for (int i = j * n + 2; i < j * n + n - 1; ++i) {
      double left = a[i] + b[i], middle = c[i] + d[i], right = e[i] + f[i];
      flux[i].first = left * middle;
      flux[i].second = middle * right;
    }
  double sum = 0;
  for (int i = 0; i < CELLS; ++i)
    sum += flux[i].first + flux[i].second;
  return sum;
}

int main(void) {
  static double dx[ARRAYS][CELLS];
  for (int k = 0; k < ARRAYS; ++k)
    for (int i = 0; i < CELLS; ++i)
      x[k][i] = k + i % 7;
  ebb_var input = ebb_wrt(x[0], dx[0], ARRAYS * CELLS);
  ebb_gradient(objective, NULL, &input, 1);
  int wrong = 0;
  for (int i = 0; i < CELLS; ++i) {
    int within = i % SIDE >= 2 && i % SIDE < SIDE - 1;
    wrong += dx[0][i] != within * (x[2][i] + x[3][i]) ||
             dx[3][i] != within * (x[0][i] + x[1][i] + x[4][i] + x[5][i]);
  }
  printf("%d derivatives are wrong\n", wrong);
  return wrong != 0;
}
