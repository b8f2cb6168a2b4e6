// The elemental intrinsics that flang does not leave to libm, in terms of libm.
#include "fortran/stand_ins/numbers.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace ebb::fortran {
namespace {

template <class T> T power(T base, int64_t exponent) {
  T result = 1;
  for (uint64_t bits = exponent < 0 ? -static_cast<uint64_t>(exponent) : exponent; bits;) {
    if (bits & 1)
      result *= base;
    if (bits >>= 1)
      base *= base;
  }
  return exponent < 0 ? T(1) / result : result;
}

template <class T> T mod(T a, T p, const char *file, int line) {
  require(p != 0, "MOD or MODULO with P equal to zero", file, line);
  return std::fmod(a, p);
}

template <class T> T modulo(T a, T p, const char *file, int line) {
  const T rest = mod(a, p, file, line);
  return rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;
}

template <class T> T fraction(T x) {
  int exponent;
  return std::frexp(x, &exponent);
}

template <class T> T scale(T x, int64_t exponent) {
  constexpr int64_t Limit = 1 << 20;
  return std::ldexp(x, static_cast<int>(exponent > Limit    ? Limit
                                        : exponent < -Limit ? -Limit
                                                            : exponent));
}

/// Where erfc comes near underflow, a few terms of its continued fraction are exact to rounding.
template <class T> T erfcScaled(T x) {
  const Sum<T> wide = x;
  if (wide < 8)
    return std::exp(wide * wide) * std::erfc(wide);
  Sum<T> denominator = wide;
  for (int term = 20; term > 0; --term)
    denominator = wide + term / (2 * denominator);
  return std::numbers::inv_sqrtpi_v<Sum<T>> / denominator;
}

} // namespace

#define DEFINE_FOR(kind, T)                                                                        \
  T STAND_IN(Mod##T)(T a, T p, const char *file, int line) { return mod(a, p, file, line); }       \
  T STAND_IN(Modulo##T)(T a, T p, const char *file, int line) { return modulo(a, p, file, line); } \
  T STAND_IN(ErfcScaled##kind)(T x) { return erfcScaled(x); }                                      \
  T STAND_IN(Fraction##kind)(T x) { return fraction(x); }                                          \
  T STAND_IN(Scale##kind)(T x, int64_t exponent) { return scale(x, exponent); }                    \
  T STAND_IN(SetExponent##kind)(T x, int64_t exponent) { return scale(fraction(x), exponent); }    \
  T STAND_IN(RRSpacing##kind)(T x) {                                                               \
    return scale(std::abs(fraction(x)), std::numeric_limits<T>::digits);                           \
  }                                                                                                \
  T STAND_IN(Nearest##kind)(T x, bool upwards) {                                                   \
    constexpr T Infinity = std::numeric_limits<T>::infinity();                                     \
    return std::nextafter(x, upwards ? Infinity : -Infinity);                                      \
  }                                                                                                \
  T STAND_IN(FPow##kind##i)(T base, int32_t exponent) { return power(base, exponent); }            \
  T STAND_IN(FPow##kind##k)(T base, int64_t exponent) { return power(base, exponent); }

extern "C" {
DEFINE_FOR(4, Real4)
DEFINE_FOR(8, Real8)
DEFINE_FOR(10, Real10)

Complex4 STAND_IN(cpowi)(Complex4 base, int32_t exponent) { return power(base, exponent); }
Complex4 STAND_IN(cpowk)(Complex4 base, int64_t exponent) { return power(base, exponent); }
Complex8 STAND_IN(zpowi)(Complex8 base, int32_t exponent) { return power(base, exponent); }
Complex8 STAND_IN(zpowk)(Complex8 base, int64_t exponent) { return power(base, exponent); }
}

} // namespace ebb::fortran
