/* The functions of math.mlir, against the closed forms of their derivatives, in both modes. */
#include <ebb/ebb.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

static double point[2];
static int failures;

static bool near(double found, double wanted) {
  return fabs(found - wanted) <= 1e-12 * (1 + fabs(wanted));
}

static void compare(const char *name, double (*f)(void *), double by_x, double by_y) {
  double gradient[2] = {0}, direction[2] = {1, 3}, slope;
  const ebb_var reverse = ebb_wrt(point, gradient, 2), forward = ebb_wrt(point, direction, 2);
  const double value = ebb_gradient(f, NULL, &reverse, 1);
  ebb_directional(f, NULL, &forward, 1, &slope);
  if (near(value, f(NULL)) && near(gradient[0], by_x) && near(gradient[1], by_y) &&
      near(slope, by_x + 3 * by_y))
    return;
  ++failures;
  printf("%s(%g, %g): the gradient is (%.15g, %.15g) and the slope %.15g, for (%.15g, %.15g)\n",
         name, point[0], point[1], gradient[0], gradient[1], slope, by_x, by_y);
}

/* Name, domain, and the derivatives by x and by y. */
#define OPERATIONS(ROW)                                                                            \
  ROW(sinh, true, cosh(x), 0)                                                                      \
  ROW(cosh, true, sinh(x), 0)                                                                      \
  ROW(tanh, true, 1 / (cosh(x) * cosh(x)), 0)                                                      \
  ROW(tan, true, 1 / (cos(x) * cos(x)), 0)                                                         \
  ROW(asinh, true, 1 / sqrt(x * x + 1), 0)                                                         \
  ROW(acosh, x > 1, 1 / sqrt(x * x - 1), 0)                                                        \
  ROW(atanh, fabs(x) < 1, 1 / (1 - x * x), 0)                                                      \
  ROW(fma, true, y + 1, x)                                                                         \
  ROW(ceil, true, 0, 0)                                                                            \
  ROW(fpowi, x != 0, -3 * pow(x, -4), 0)                                                           \
  ROW(powf, x > 0, pow(x, y - 1) * y, pow(x, y) * log(x))                                          \
  ROW(exp2, true, exp2(x) * log(2), 0)                                                             \
  ROW(round, true, 0, 0)                                                                           \
  ROW(roundeven, true, 0, 0)                                                                       \
  ROW(ctlz, true, __builtin_clz((int)y), 0)                                                        \
  ROW(rsqrt, x > 0, -0.5 * pow(x, -1.5), 0)                                                        \
  ROW(clamp, true, x > -1 && y > x, x > y)

#define DEFINE(name, ...)                                                                          \
  double mlir_##name(double, double);                                                              \
  static double call_##name(void *context) { return mlir_##name(point[0], point[1]); }
OPERATIONS(DEFINE)

int main(void) {
  const double xs[] = {-2.5, -0.6, 0, 0.3, 1.7, 3.5}, y = 2.25;
  for (size_t i = 0; i < sizeof xs / sizeof *xs; ++i) {
    const double x = point[0] = xs[i];
    point[1] = y;
#define COMPARE(name, domain, by_x, by_y)                                                          \
  if (domain)                                                                                      \
    compare(#name, call_##name, by_x, by_y);
    OPERATIONS(COMPARE)
  }
  return failures != 0;
}
