/* Every real function of libm in three precisions, with floating-point traps on. */
#define _GNU_SOURCE
#include "objectives.h"

#include <fenv.h>
#include <math.h>

/* a, b and c lie in [0.2, 0.3], [1.2, 1.3] and [3.2, 3.3], away from every step and kink. */
#define DEFINE_SUM(name, Real, s)                                                                  \
  static double name(const double *x) {                                                            \
    Real a = 0.15 + 0.1 * x[0], b = 1.15 + 0.1 * x[1], c = 3.15 + 0.1 * x[2];                      \
    Real whole, sine, cosine;                                                                      \
    int exponent, quotient, sign;                                                                  \
    sincos##s(b, &sine, &cosine);                                                                  \
    Real terms[] = {sqrt##s(a),                                                                    \
                    cbrt##s(-b),                                                                   \
                    exp##s(a),                                                                     \
                    exp2##s(b),                                                                    \
                    exp10##s(a),                                                                   \
                    expm1##s(a),                                                                   \
                    log##s(b),                                                                     \
                    log2##s(c),                                                                    \
                    log10##s(a),                                                                   \
                    log1p##s(a),                                                                   \
                    sin##s(c),                                                                     \
                    cos##s(a),                                                                     \
                    tan##s(b),                                                                     \
                    asin##s(a),                                                                    \
                    acos##s(-a),                                                                   \
                    atan##s(c),                                                                    \
                    sinh##s(a),                                                                    \
                    cosh##s(b),                                                                    \
                    tanh##s(b),                                                                    \
                    asinh##s(-c),                                                                  \
                    acosh##s(b),                                                                   \
                    atanh##s(a),                                                                   \
                    erf##s(a),                                                                     \
                    erfc##s(b),                                                                    \
                    lgamma##s(c),                                                                  \
                    tgamma##s(-b),                                                                 \
                    lgamma##s##_r(-a, &sign),                                                      \
                    j0##s(c),                                                                      \
                    j1##s(b),                                                                      \
                    jn##s(3, c),                                                                   \
                    y0##s(b),                                                                      \
                    y1##s(c),                                                                      \
                    yn##s(2, b),                                                                   \
                    pow##s(b, c),                                                                  \
                    pow##s(-b, 3),                                                                 \
                    pow##s(0, b),                                                                  \
                    __builtin_powi##s(b, x[3] > 0 ? -3 : 2),                                       \
                    atan2##s(a, -b),                                                               \
                    hypot##s(b, -c),                                                               \
                    fmod##s(c, b),                                                                 \
                    remainder##s(c, 0.9 * b),                                                      \
                    remquo##s(c, 0.9 * b, &quotient),                                              \
                    fdim##s(c, b),                                                                 \
                    fdim##s(a, b),                                                                 \
                    fabs##s(-a),                                                                   \
                    copysign##s(b, -a),                                                            \
                    ldexp##s(a, 3),                                                                \
                    scalbn##s(b, -2),                                                              \
                    scalbln##s(c, 1),                                                              \
                    nextafter##s(a, b),                                                            \
                    fma##s(a, b, c),                                                               \
                    fmin##s(a, b),                                                                 \
                    fmax##s(b, c),                                                                 \
                    frexp##s(c, &exponent),                                                        \
                    modf##s(c, &whole),                                                            \
                    sine,                                                                          \
                    cosine,                                                                        \
                    a * floor##s(c),                                                               \
                    a * ceil##s(b),                                                                \
                    a * trunc##s(-c),                                                              \
                    a * round##s(c),                                                               \
                    a * roundeven##s(c),                                                           \
                    a * rint##s(b),                                                                \
                    a * nearbyint##s(c),                                                           \
                    a * logb##s(c),                                                                \
                    a * ilogb##s(c),                                                               \
                    a * lround##s(c),                                                              \
                    a * llrint##s(c)};                                                             \
    double sum = a * (whole + exponent + quotient % 8 + sign);                                     \
    for (unsigned i = 0; i < sizeof terms / sizeof *terms; ++i)                                    \
      sum += (1 + 0.1 * i) * terms[i];                                                             \
    return sum;                                                                                    \
  }

DEFINE_SUM(sum_float, float, f)
DEFINE_SUM(sum_double, double, )
DEFINE_SUM(sum_long, long double, l)

static void trap(void) { feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW); }

OBJECTIVE(libm_float, .setup = trap, .single = true) { return sum_float(x); }
OBJECTIVE(libm_double, .setup = trap) { return sum_double(x); }
OBJECTIVE(libm_long, .setup = trap) { return sum_long(x); }

/* Constants, but ebb cannot know that. */
double nothing[2] = {0, 0}, huge = 1e200;

OBJECTIVE(singular_constants, .setup = trap) {
  return x[0] * (1 + sqrt(nothing[0]) + pow(nothing[1], 0.5) + hypot(nothing[0], nothing[1]) +
                 cbrt(nothing[0]) + acos(1 - nothing[1]) + atan2(nothing[0], nothing[1]));
}

OBJECTIVE(extreme_arguments, .setup = trap) {
  return x[0] * (tanh(1000 * x[1]) + atan(huge * x[2]) + erf(huge * x[3])) + asinh(huge * x[4]) +
         acosh(huge * x[5]) + hypot(huge * x[6], huge) / huge + atan2(huge * x[7], huge);
}
