// Derivatives of libm's functions that libm itself lacks.
#include "runtime/abi/interface.h"

#include <cmath>
#include <initializer_list>
#include <numbers>

constexpr long double Pi = std::numbers::pi_v<long double>;

double __ebb_digamma(double argument) {
  long double x = argument, sum = 0;
  if (x <= 0) {
    // psi(x) = psi(1 - x) - pi cot(pi x). The cotangent has period 1, and the reduction is exact.
    sum = -Pi / std::tan(Pi * (x - std::round(x)));
    x = 1 - x;
  }
  for (; x < 16; ++x)
    sum -= 1 / x;
  // The asymptotic series: ln x - 1/(2x) - sum of B(2k) / (2k x^2k).
  long double series = 0;
  for (long double coefficient :
       {1.0L / 12, -691.0L / 32760, 1.0L / 132, -1.0L / 240, 1.0L / 252, -1.0L / 120, 1.0L / 12})
    series = (series + coefficient) / (x * x);
  return static_cast<double>(sum + std::log(x) - 0.5L / x - series);
}

double __ebb_trigamma(double argument) {
  long double x = argument, sum = 0;
  if (x <= 0) {
    // psi'(x) + psi'(1 - x) = (pi / sin(pi x))^2.
    long double root = Pi / std::sin(Pi * (x - std::round(x)));
    return static_cast<double>(root * root - __ebb_trigamma(1 - argument));
  }
  for (; x < 16; ++x)
    sum += 1 / (x * x);
  // The asymptotic series: 1/x + 1/(2x^2) + sum of B(2k) / x^(2k+1).
  long double series = 0;
  for (long double coefficient :
       {7.0L / 6, -691.0L / 2730, 5.0L / 66, -1.0L / 30, 1.0L / 42, -1.0L / 30, 1.0L / 6})
    series = (series + coefficient) / (x * x);
  return static_cast<double>(sum + (1 + 0.5L / x + series) / x);
}

double __ebb_lower_power(double x, double y, double power) {
  return std::isnormal(x) && std::isnormal(power) ? power / x : std::pow(x, y - 1);
}
