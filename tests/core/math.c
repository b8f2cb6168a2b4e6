/* The partial derivatives of core/rules/Math.cpp one by one, in three precisions and both modes.
 *
 * At ordinary arguments they are compared with differences, taken in long double. At extreme
 * arguments and at kinks the table gives the slopes. Second derivatives are compared with
 * differences of the first. */
#define _GNU_SOURCE
#include <complex.h>
#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>

/* Calls a function in the precision of `a`. */
#define CALL(fn, ...) _Generic(a, float: fn##f, double: fn, long double: fn##l)(__VA_ARGS__)
#define lgamma_rf lgammaf_r
#define lgamma_rl lgammal_r
#define powi __builtin_powi
#define powif __builtin_powif
#define powil __builtin_powil

/* An expression in a and b, and an ordinary point. */
// clang-format off
#define UNARY(ROW, f, at) ROW(f, CALL(f, a), at, 0)
#define BINARY(ROW, f) ROW(f, CALL(f, a, b), -3.25, 1.375)
#define STEPS(ROW, f) ROW(f, b * CALL(f, a), -3.25, 1.375)
#define FUNCTIONS(ROW)                                                                             \
  UNARY(ROW, sqrt, 0.75)    UNARY(ROW, cbrt, -0.75)   UNARY(ROW, exp, 0.75)                        \
  UNARY(ROW, exp2, 0.75)    UNARY(ROW, exp10, 0.75)   UNARY(ROW, expm1, 0.75)                      \
  UNARY(ROW, log, 0.75)     UNARY(ROW, log2, 0.75)    UNARY(ROW, log10, 0.75)                      \
  UNARY(ROW, log1p, 0.75)   UNARY(ROW, sin, 0.75)     UNARY(ROW, cos, 0.75)                        \
  UNARY(ROW, tan, 0.75)     UNARY(ROW, asin, 0.25)    UNARY(ROW, acos, 0.25)                       \
  UNARY(ROW, atan, 0.75)    UNARY(ROW, sinh, 0.75)    UNARY(ROW, cosh, 0.75)                       \
  UNARY(ROW, tanh, 0.75)    UNARY(ROW, asinh, -0.75)  UNARY(ROW, acosh, 1.75)                      \
  UNARY(ROW, atanh, 0.25)   UNARY(ROW, erf, 0.75)     UNARY(ROW, erfc, 0.75)                       \
  UNARY(ROW, lgamma, -1.25) UNARY(ROW, gamma, 2.75)   UNARY(ROW, tgamma, -1.25)                    \
  UNARY(ROW, j0, 0.75)      UNARY(ROW, j1, 0.75)      UNARY(ROW, y0, 0.75)                         \
  UNARY(ROW, y1, 0.75)      UNARY(ROW, fabs, -0.75)                                                \
  UNARY(ROW, nextup, 0.75)  UNARY(ROW, nextdown, 0.75)                                             \
  BINARY(ROW, atan2)     BINARY(ROW, hypot)      BINARY(ROW, fmod) BINARY(ROW, remainder)          \
  BINARY(ROW, drem)      BINARY(ROW, copysign)   BINARY(ROW, fmin) BINARY(ROW, fmax)               \
  BINARY(ROW, nextafter) BINARY(ROW, nexttoward)                                                   \
  STEPS(ROW, floor)  STEPS(ROW, ceil)      STEPS(ROW, trunc)     STEPS(ROW, round)                 \
  STEPS(ROW, rint)   STEPS(ROW, roundeven) STEPS(ROW, nearbyint) STEPS(ROW, logb)                  \
  STEPS(ROW, ilogb)  STEPS(ROW, lround)    STEPS(ROW, llround)   STEPS(ROW, lrint)                 \
  STEPS(ROW, llrint) STEPS(ROW, finite)                                                            \
  ROW(jn, CALL(jn, 3, a), 2.75, 0)           ROW(yn, CALL(yn, 2, a), 2.75, 0)                      \
  ROW(pow, CALL(pow, a, b), 1.75, -1.25)     ROW(powi, CALL(powi, a, three), -1.75, 0)             \
  ROW(fdim, CALL(fdim, a, b), 1.75, -1.25)   ROW(fma, CALL(fma, a, b, a), 1.75, -1.25)             \
  ROW(ldexp, CALL(ldexp, a, three), 1.75, 0) ROW(scalbn, CALL(scalbn, a, -three), 1.75, 0)         \
  ROW(scalbln, CALL(scalbln, a, three), 1.75, 0)                                                   \
  ROW(classes, a * (1 + isnan(b) + isinf(b) + !signbit(b) + fpclassify(b)), 1.75, 1.25)            \
  ROW(weighted_root, b * CALL(sqrt, a), 1.75, 1.25)  ROW(length, CALL(sqrt, a * a + b * b), 1, 2)  \
  ROW(root_of_product, CALL(cbrt, a * b), 1.75, 1.25)                                              \
  ROW(csqrt, __real__ CALL(csqrt, a + 0 * I), 1.75, 1.25)                                            \
  ROW(cpow, __real__ CALL(cpow, a + 0 * I, b + 0 * I), 1.75, 1.25)                                   \
  ROW(sincos, (CALL(sincos, a, &first, &second), first + b * second), 0.75, 1.25)                  \
  ROW(modf, (second = CALL(modf, a, &first), second + b * first), -3.25, 1.25)                     \
  ROW(frexp, (first = CALL(frexp, a, &whole), first + b * whole), -13.25, 1.25)                    \
  ROW(remquo, (first = CALL(remquo, a, b, &whole), first + b * (whole % 8)), -7.25, 1.375)         \
  ROW(lgamma_r, (first = CALL(lgamma_r, a, &whole), first + b * whole), -2.25, 1.25)
// clang-format on

int three = 3;

#define NAME(name, expression, a, b) ROW_##name,
enum row { FUNCTIONS(NAME) };

#define CASE(name, expression, a, b)                                                               \
  case ROW_##name:                                                                                 \
    return expression;
#define DEFINE_EVALUATE(name, Real)                                                                \
  static long double name(enum row row, Real a, Real b) {                                          \
    Real first, second;                                                                            \
    int whole;                                                                                     \
    switch (row) { FUNCTIONS(CASE) }                                                               \
    return NAN;                                                                                    \
  }
DEFINE_EVALUATE(in_float, float)
DEFINE_EVALUATE(in_double, double)
DEFINE_EVALUATE(in_long_double, long double)

enum precision { FLOAT, DOUBLE, LONG_DOUBLE };

struct point {
  enum row row;
  double at[2], slopes[2];
  /* The least precision that holds these numbers. */
  enum precision precision;
};

#define POINT(name, expression, a, b) {.row = ROW_##name, .at = {a, b}},
static const struct point ordinary[] = {FUNCTIONS(POINT)};

static const struct point special[] = {
    /* Kinks and singular points. */
    {ROW_fabs, {0.0}, {1}, FLOAT},
    {ROW_fabs, {-0.0}, {-1}, FLOAT},
    {ROW_fmin, {2, 2}, {1, 0}, FLOAT},
    {ROW_fmax, {2, 2}, {1, 0}, FLOAT},
    {ROW_fmax, {NAN, 2}, {0, 1}, FLOAT},
    {ROW_fdim, {2, 2}, {0, 0}, FLOAT},
    {ROW_hypot, {0, 0}, {0, 0}, FLOAT},
    {ROW_atan2, {0, 0}, {0, 0}, FLOAT},
    {ROW_atan2, {0, 2}, {0.5, 0}, FLOAT},
    {ROW_pow, {0, 0}, {0, 0}, FLOAT},
    {ROW_pow, {0, 1}, {1, 0}, FLOAT},
    {ROW_pow, {0, 2}, {0, 0}, FLOAT},
    {ROW_pow, {-2, 3}, {12, 0}, FLOAT},
    {ROW_sqrt, {0}, {INFINITY}, FLOAT},
    {ROW_asin, {1}, {INFINITY}, FLOAT},
    /* Only a zero makes an infinite slope finite. */
    {ROW_weighted_root, {0, 0}, {0, 0}, FLOAT},
    {ROW_weighted_root, {0, 1e-20}, {INFINITY, 0}, FLOAT},
    {ROW_length, {0, 0}, {0, 0}, FLOAT},
    {ROW_root_of_product, {0, 1e-20}, {INFINITY, 0}, FLOAT},
    {ROW_csqrt, {0}, {INFINITY}, FLOAT},
    {ROW_cpow, {0, 0.25}, {INFINITY, 0}, FLOAT},
    {ROW_j1, {0}, {0.5}, FLOAT},
    /* Where the textbook's formula overflows or cancels. */
    {ROW_tanh, {25}, {7.714999391855671e-22}, FLOAT},
    {ROW_tanh, {1e5}, {0}, FLOAT},
    {ROW_expm1, {-50}, {1.9287498479639178e-22}, FLOAT},
    {ROW_asinh, {1e200}, {1e-200}, DOUBLE},
    {ROW_acosh, {1e200}, {1e-200}, DOUBLE},
    {ROW_atanh, {1 - 0x1p-40}, {0x1p39 / (1 - 0x1p-41)}, DOUBLE},
    {ROW_hypot, {3e200, 4e200}, {0.6, 0.8}, DOUBLE},
    {ROW_atan2, {3e200, 4e200}, {0.16e-200, -0.12e-200}, DOUBLE},
    {ROW_atan2, {3e-200, 4e-200}, {0.16e200, -0.12e200}, DOUBLE}};

static double evaluate(void *context) {
  const struct point *p = context;
  return p->precision == FLOAT    ? in_float(p->row, p->at[0], p->at[1])
         : p->precision == DOUBLE ? in_double(p->row, p->at[0], p->at[1])
                                  : in_long_double(p->row, p->at[0], p->at[1]);
}

static double difference(const struct point *p, int argument) {
  const long double step = 0x1p-13;
  long double sum = 0;
  for (int k = -2; k <= 2; ++k)
    sum += (const int[]){1, -8, 0, 8, -1}[k + 2] *
           in_long_double(p->row, p->at[0] + (argument == 0) * k * step,
                          p->at[1] + (argument == 1) * k * step);
  return sum / (12 * step);
}

static int faults;

static void expect(const struct point *p, const char *what, double got, double wanted,
                   double floor) {
#define TEXT(name, expression, a, b) #name,
  static const char *const names[] = {FUNCTIONS(TEXT)};
  double tolerance = p->precision == FLOAT ? 1e-5 : 1e-12;
  if (got == wanted ||
      (isfinite(wanted) && fabs(got - wanted) <= tolerance * (floor + fabs(wanted))))
    return;
  printf("%s(%g, %g) in precision %d: %s is %.16g, not %.16g\n", names[p->row], p->at[0], p->at[1],
         p->precision, what, got, wanted);
  ++faults;
}

/* Errors are relative to the slope's size plus `floor`. */
static void check(struct point p, double floor) {
  for (; p.precision <= LONG_DOUBLE; ++p.precision) {
    double gradient[2] = {0, 0};
    ebb_var input = ebb_wrt(p.at, gradient, 2);
    expect(&p, "the value", ebb_gradient(evaluate, &p, &input, 1), evaluate(&p), 0);
    for (int argument = 0; argument < 2; ++argument) {
      double direction[2] = {argument == 0, argument == 1}, slope;
      input = ebb_wrt(p.at, direction, 2);
      ebb_directional(evaluate, &p, &input, 1, &slope);
      expect(&p, "a reverse partial", gradient[argument], p.slopes[argument], floor);
      expect(&p, "a forward partial", slope, p.slopes[argument], floor);
    }
  }
}

static double slope_at(struct point p, int argument, int moved, double by) {
  double gradient[2] = {0, 0};
  p.precision = LONG_DOUBLE;
  p.at[moved] += by;
  ebb_var input = ebb_wrt(p.at, gradient, 2);
  ebb_gradient(evaluate, &p, &input, 1);
  return gradient[argument];
}

/* The central difference of tenth order, whose long step keeps the slopes' rounding small. */
static double curvature(const struct point *p, int argument, int moved) {
  const double step = 0x1p-8, weights[] = {2100, -600, 150, -25, 2};
  double sum = 0;
  for (int k = 1; k <= 5; ++k)
    sum += weights[k - 1] *
           (slope_at(*p, argument, moved, k * step) - slope_at(*p, argument, moved, -k * step));
  return sum / (2520 * step);
}

static void check_second_order(struct point p) {
  for (; p.precision <= LONG_DOUBLE; ++p.precision)
    for (int moved = 0; moved < 2; ++moved) {
      double direction[2] = {moved == 0, moved == 1}, column[2] = {0, 0};
      ebb_var input = ebb_wrt(p.at, direction, 2), product = ebb_wrt(p.at, column, 2);
      ebb_hessian_vector(evaluate, &p, &input, 1, &product);
      for (int argument = 0; argument < 2; ++argument)
        expect(&p, "a second derivative", column[argument], curvature(&p, argument, moved), 1);
    }
}

/* Smooth points at which a first derivative is zero, or on the way to it overflows. */
static const struct point flat[] = {
    {.row = ROW_pow, .at = {2, 0}},   {.row = ROW_atan2, .at = {0, 2}},
    {.row = ROW_atan2, .at = {2, 0}}, {.row = ROW_tanh, .at = {0}},
    {.row = ROW_tanh, .at = {1e5}},   {.row = ROW_cos, .at = {0}},
    {.row = ROW_powi, .at = {0}},     {.row = ROW_fma, .at = {0, 0}}};

int main(void) {
  for (size_t i = 0; i < sizeof ordinary / sizeof *ordinary; ++i) {
    struct point p = ordinary[i];
    for (int argument = 0; argument < 2; ++argument)
      p.slopes[argument] = difference(&p, argument);
    check(p, 1);
    check_second_order(p);
  }
  for (size_t i = 0; i < sizeof flat / sizeof *flat; ++i)
    check_second_order(flat[i]);
  for (size_t i = 0; i < sizeof special / sizeof *special; ++i)
    check(special[i], 0);
  return faults != 0;
}
