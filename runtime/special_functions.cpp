// Derivatives of libm's functions that libm itself lacks.
#include "runtime/interface.h"

#include <cmath>
#include <initializer_list>
#include <numbers>

double __ebb_digamma(double argument) {
  constexpr long double Pi = std::numbers::pi_v<long double>;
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
