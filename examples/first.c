/* ebb cc examples/first.c -o first && ./first */
#include <ebb/ebb.h>
#include <stdio.h>

static double x[2] = {3, 4}, dx[2];

static double f(void *context) { return x[0] * x[0] * x[1]; }

int main(void) {
  ebb_var input = ebb_wrt(x, dx, 2);
  double value = ebb_gradient(f, NULL, &input, 1);
  printf("f = %g, gradient = (%g, %g)\n", value, dx[0], dx[1]);
}
