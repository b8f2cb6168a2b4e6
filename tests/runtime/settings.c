/* The smallest program that reads the settings. */
#include <ebb/ebb.h>

static double square(void *x) { return *(double *)x * *(double *)x; }

int main(void) {
  double x = 3, slope = 0;
  ebb_var input = ebb_wrt(&x, &slope, 1);
  ebb_gradient(square, &x, &input, 1);
  return slope != 6;
}
