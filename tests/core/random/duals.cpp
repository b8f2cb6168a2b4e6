// The oracle of the random objectives: their own source, with dual numbers in place of reals. It is
// compiled without ebb and without optimisation, so only the source and the conventions of
// docs/guide/languages.md decide its derivatives.
#include <cmath>
// Those of the objectives too, which must not be read within the namespace.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vector>

#include "duals.h"

namespace duals {

struct Dual {
  Dual() = default;
  Dual(double value, double slope = 0) : value(value), slope(slope) {}
  explicit operator int() const { return static_cast<int>(value); }
  double value, slope;
};

/// Rounds what it is given. Arithmetic on it is in double precision.
struct Single : Dual {
  Single() = default;
  explicit Single(Dual x) : Dual(static_cast<float>(x.value), x.slope) {}
  Single &operator=(Dual x) { return *this = Single(x); }
};

Dual operator-(Dual x) { return {-x.value, -x.slope}; }
Dual operator+(Dual x, Dual y) { return {x.value + y.value, x.slope + y.slope}; }
Dual operator-(Dual x, Dual y) { return {x.value - y.value, x.slope - y.slope}; }
Dual operator*(Dual x, Dual y) {
  return {x.value * y.value, x.slope * y.value + x.value * y.slope};
}
Dual operator/(Dual x, Dual y) {
  return {x.value / y.value, (x.slope - x.value / y.value * y.slope) / y.value};
}
template <class Real> void operator+=(Real &x, Dual y) { x = x + y; }
template <class Real> void operator-=(Real &x, Dual y) { x = x - y; }
template <class Real> void operator*=(Real &x, Dual y) { x = x * y; }
bool operator==(Dual x, Dual y) { return x.value == y.value; }
auto operator<=>(Dual x, Dual y) { return x.value <=> y.value; }

Dual sin(Dual x) { return {std::sin(x.value), std::cos(x.value) * x.slope}; }
Dual exp(Dual x) { return {std::exp(x.value), std::exp(x.value) * x.slope}; }
Dual sqrt(Dual x) { return {std::sqrt(x.value), 0.5 * x.slope / std::sqrt(x.value)}; }
Dual fabs(Dual x) { return std::signbit(x.value) ? -x : x; }
Dual fmax(Dual x, Dual y) { return y > x ? y : x; }
Dual fmin(Dual x, Dual y) { return y < x ? y : x; }

#pragma omp declare reduction(+ : Dual : omp_out += omp_in) initializer(omp_priv = Dual(0))

// The right derivative of code with a short cut is that of the code without it.
#define SHORT_CUT(condition) false
#undef EBB_TESTS_CORE_RANDOM_STATE_H
#define double Dual
#define float Single
// A build names the generated file, which includes state.h once more.
#ifdef OBJECTIVES
#include OBJECTIVES
#else
#include "state.h"
#endif
#undef double
#undef float
#undef coefficients

} // namespace duals

double slope_by_duals(int objective, const state *at, const reals *values, const reals *direction,
                      reals *tangents) {
  std::vector<duals::Dual> doubles(DOUBLES);
  std::vector<duals::Single> floats(FLOATS);
  for (int i = 0; i < DOUBLES; ++i)
    doubles[i] = {values->doubles[i], direction->doubles[i]};
  for (int i = 0; i < FLOATS; ++i)
    floats[i] = duals::Dual(values->floats[i], direction->floats[i]);
  for (int i = 0; i < LENGTH; ++i)
    duals::coefficients_with_margin[i] = {values->coefficients[i], direction->coefficients[i]};
  auto wide = [&](const double *real) { return &doubles[real - values->doubles]; };
  auto narrow = [&](const float *real) { return &floats[real - values->floats]; };
  duals::state same = {
      at->n,         at->m,         wide(at->a),
      wide(at->b),   wide(at->c),   wide(at->w),
      narrow(at->f), narrow(at->g), reinterpret_cast<duals::particle *>(wide(&at->p->x)),
      at->index};
  const duals::Dual result = duals::random_objectives[objective].function(&same);
  for (int i = 0; i < DOUBLES; ++i)
    tangents->doubles[i] = doubles[i].slope;
  for (int i = 0; i < FLOATS; ++i)
    tangents->floats[i] = static_cast<float>(floats[i].slope);
  return result.slope;
}
