/* Complex arithmetic and <complex.h>, in each quadrant and on the axes. */
#include "objectives.h"

#include <complex.h>

#define ALL_FUNCTIONS(suffix, z, w)                                                                \
  {cexp##suffix(z),                                                                                \
   clog##suffix(z),                                                                                \
   csqrt##suffix(z),                                                                               \
   cpow##suffix(z, w),                                                                             \
   csin##suffix(z),                                                                                \
   ccos##suffix(z),                                                                                \
   ctan##suffix(z),                                                                                \
   csinh##suffix(z),                                                                               \
   ccosh##suffix(z),                                                                               \
   ctanh##suffix(z),                                                                               \
   casin##suffix(z),                                                                               \
   cacos##suffix(z),                                                                               \
   catan##suffix(z),                                                                               \
   casinh##suffix(z),                                                                              \
   cacosh##suffix(z),                                                                              \
   catanh##suffix(z),                                                                              \
   cproj##suffix(z),                                                                               \
   cabs##suffix(z),                                                                                \
   carg##suffix(z),                                                                                \
   z * w,                                                                                          \
   z / w,                                                                                          \
   w / z}

#define DEFINE_SUM(name, Real, suffix)                                                             \
  static double name(Real complex z, Real complex w) {                                             \
    Real complex values[] = ALL_FUNCTIONS(suffix, z, w);                                           \
    double sum = 0;                                                                                \
    for (unsigned i = 0; i < sizeof values / sizeof *values; ++i)                                  \
      sum += (1 + 0.1 * i) * creal(values[i]) + (2 - 0.07 * i) * cimag(values[i]);                 \
    return sum;                                                                                    \
  }

DEFINE_SUM(sum_float, float, f)
DEFINE_SUM(sum_double, double, )
DEFINE_SUM(sum_long, long double, l)

#define OVER_QUADRANTS(sum)                                                                        \
  double total = 0;                                                                                \
  for (int q = 0; q < 4; ++q)                                                                      \
    total += (1 + q) * sum((q & 1 ? -x[q] : x[q]) + (q & 2 ? -I : I) * x[q + 4], x[8] + I * x[9]); \
  return total

OBJECTIVE(complex_float, .single = true) { OVER_QUADRANTS(sum_float); }
OBJECTIVE(complex_double) { OVER_QUADRANTS(sum_double); }
OBJECTIVE(complex_long) { OVER_QUADRANTS(sum_long); }

/* Branch cuts are approached from the side that the sign of zero gives. */
static double origin[2];

OBJECTIVE(on_the_axes) {
  return sum_double(0.5 * x[0] + I * origin[0], x[1]) * x[2] + cimag(csqrt(origin[1] + I * x[3])) +
         cimag(csqrt(__builtin_complex(-x[4], -0.0))) + creal(ctanh(30 * x[5] + I));
}
