// Complex arithmetic and <complex.h> in real arithmetic, in three precisions. The formulas keep the
// branch cuts of the C standard, signed zeros included, and are smooth wherever the function is: a
// sign is taken out as a constant factor, never by fabs. They do not recover infinities from NaNs.
#include <cmath>

namespace {

template <class T> struct Z {
  T re, im;
  Z operator-() const { return {-re, -im}; }
  Z operator*(Z b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
};

template <class T> T signOf(T x) { return std::signbit(x) ? -1 : 1; }
template <class T> Z<T> timesI(Z<T> z) { return {-z.im, z.re}; }
template <class T> Z<T> overI(Z<T> z) { return {z.im, -z.re}; }

/// Smith's method, which overflows only if the quotient does. It has no branch, for its loop's
/// sake.
template <class T> Z<T> divide(Z<T> a, Z<T> b) {
  const bool turns = std::fabs(b.re) < std::fabs(b.im);
  a = {turns ? a.im : a.re, turns ? -a.re : a.im};
  b = {turns ? b.im : b.re, turns ? -b.re : b.im};
  T ratio = b.im / (std::fabs(b.re) > 0 ? b.re : 1), scale = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}

template <class T> Z<T> exp(Z<T> z) {
  T length = std::exp(z.re);
  return {length * std::cos(z.im), length * std::sin(z.im)};
}

template <class T> Z<T> log(Z<T> z) {
  T length = std::hypot(z.re, z.im);
  T logarithm = length > T(0.5) && length < 2
                    ? std::log1p((z.re - 1) * (z.re + 1) + z.im * z.im) / 2
                    : std::log(length);
  return {logarithm, std::atan2(z.im, z.re)};
}

/// Zero at the origin, where a power of this order has no derivatives beyond those that this has.
template <class T> T cusp(Z<T> z, T order) {
  return std::pow(std::fabs(z.re), order) + std::pow(std::fabs(z.im), order);
}

template <class T> Z<T> pow(Z<T> base, Z<T> power) {
  if (base.re != 0 || base.im != 0 || power.re <= 0)
    return exp(power * log(base));
  if (power.im == 0 && (power.re == 1 || power.re == 2))
    return power.re == 1 ? base : base * base;
  T zero = cusp(base, power.re);
  return {zero, zero};
}

template <class T> Z<T> sqrt(Z<T> z) {
  if (z.re == 0 && z.im == 0) {
    T zero = cusp(z, T(0.5));
    return {zero, signOf(z.im) * zero};
  }
  T larger = std::sqrt(signOf(z.re) * z.re / 2 + std::hypot(z.re, z.im) / 2);
  T smaller = z.im / (2 * larger);
  if (std::signbit(z.re))
    return {signOf(z.im) * smaller, signOf(z.im) * larger};
  return {larger, smaller};
}

template <class T> Z<T> sinh(Z<T> z) {
  return {std::sinh(z.re) * std::cos(z.im), std::cosh(z.re) * std::sin(z.im)};
}

template <class T> Z<T> cosh(Z<T> z) {
  return {std::cosh(z.re) * std::cos(z.im), std::sinh(z.re) * std::sin(z.im)};
}

template <class T> Z<T> tanh(Z<T> z) {
  T sine = std::sin(z.im), cosine = std::cos(z.im);
  if (std::fabs(z.re) > 22) {
    T sign = signOf(z.re), small = std::exp(-2 * sign * z.re);
    return {sign * (1 - 2 * small * std::cos(2 * z.im)), 4 * small * sine * cosine};
  }
  T rising = std::sinh(z.re), scale = rising * rising + cosine * cosine;
  return {rising * std::cosh(z.re) / scale, sine * cosine / scale};
}

// The inverse functions follow Kahan, from the square roots of 1 - z and 1 + z.

template <class T> Z<T> asin(Z<T> z) {
  Z<T> m = sqrt(Z<T>{1 - z.re, -z.im}), p = sqrt(Z<T>{1 + z.re, z.im});
  return {std::atan2(z.re, (m * p).re), std::asinh(m.re * p.im - m.im * p.re)};
}

template <class T> Z<T> acos(Z<T> z) {
  Z<T> m = sqrt(Z<T>{1 - z.re, -z.im}), p = sqrt(Z<T>{1 + z.re, z.im});
  return {2 * std::atan2(m.re, p.re), std::asinh(p.re * m.im - p.im * m.re)};
}

template <class T> Z<T> acosh(Z<T> z) {
  Z<T> m = sqrt(Z<T>{z.re - 1, z.im}), p = sqrt(Z<T>{z.re + 1, z.im});
  return {std::asinh(m.re * p.re + m.im * p.im), 2 * std::atan2(m.im, p.re)};
}

template <class T> Z<T> atanh(Z<T> z) {
  T sign = signOf(z.re), x = sign * z.re, square = z.im * z.im;
  return {sign * std::log1p(4 * x / ((1 - x) * (1 - x) + square)) / 4,
          std::atan2(2 * z.im, (1 - x) * (1 + x) - square) / 2};
}

template <class T> Z<T> sin(Z<T> z) { return overI(sinh(timesI(z))); }
template <class T> Z<T> cos(Z<T> z) { return cosh(timesI(z)); }
template <class T> Z<T> tan(Z<T> z) { return overI(tanh(timesI(z))); }
template <class T> Z<T> atan(Z<T> z) { return overI(atanh(timesI(z))); }
template <class T> Z<T> asinh(Z<T> z) { return overI(asin(timesI(z))); }
template <class T> Z<T> conj(Z<T> z) { return {z.re, -z.im}; }

template <class T> Z<T> proj(Z<T> z) {
  return std::isinf(z.re) || std::isinf(z.im) ? Z<T>{INFINITY, signOf(z.im) * 0} : z;
}

template <class Builtin> auto parts(Builtin z) {
  return Z<decltype(+__real__ z)>{__real__ z, __imag__ z};
}

} // namespace

#define RETURN_BUILTIN(value)                                                                      \
  auto result = value;                                                                             \
  return { result.re, result.im }

#define UNARY(name, T, suffix)                                                                     \
  _Complex T c##name##suffix(_Complex T z) { RETURN_BUILTIN(name(parts(z))); }

// clang-format off
#define PRECISION(T, suffix, machineMode)                                                          \
  UNARY(exp, T, suffix)   UNARY(log, T, suffix)   UNARY(sqrt, T, suffix)  UNARY(proj, T, suffix)   \
  UNARY(sin, T, suffix)   UNARY(cos, T, suffix)   UNARY(tan, T, suffix)                            \
  UNARY(sinh, T, suffix)  UNARY(cosh, T, suffix)  UNARY(tanh, T, suffix)                           \
  UNARY(asin, T, suffix)  UNARY(acos, T, suffix)  UNARY(atan, T, suffix)                           \
  UNARY(asinh, T, suffix) UNARY(acosh, T, suffix) UNARY(atanh, T, suffix)                          \
  _Complex T conj##suffix(_Complex T z) { RETURN_BUILTIN(conj(parts(z))); }                        \
  _Complex T cpow##suffix(_Complex T z, _Complex T w) { RETURN_BUILTIN(pow(parts(z), parts(w))); } \
  T cabs##suffix(_Complex T z) { return std::hypot(__real__ z, __imag__ z); }                      \
  T carg##suffix(_Complex T z) { return std::atan2(__imag__ z, __real__ z); }                      \
  T creal##suffix(_Complex T z) { return __real__ z; }                                             \
  T cimag##suffix(_Complex T z) { return __imag__ z; }                                             \
  _Complex T __mul##machineMode##c3(T a, T b, T c, T d) {                                          \
    RETURN_BUILTIN((Z<T>{a, b} * Z<T>{c, d}));                                                     \
  }                                                                                                \
  _Complex T __div##machineMode##c3(T a, T b, T c, T d) {                                          \
    RETURN_BUILTIN(divide<T>({a, b}, {c, d}));                                                     \
  }
// clang-format on

extern "C" {
PRECISION(float, f, s)
PRECISION(double, , d)
PRECISION(long double, l, x)
}
