/* A program that ebb must refuse to build. The tests name its lines. */
#include <ebb/ebb.h>

double vendor_kernel(double); /* has no source here */

static double opaque(double x) {
#ifdef ASSEMBLY
  __asm__("sqrtsd %0, %0" : "+x"(x));
  return x;
#else
  return vendor_kernel(x);
#endif
}

static double objective(void *x) { return 2 * opaque(*(double *)x); }

int main(void) {
  double x = 2, dx = 0;
  ebb_var input = ebb_wrt(&x, &dx, 1);
  return ebb_gradient(objective, &x, &input, 1) < 0;
}
