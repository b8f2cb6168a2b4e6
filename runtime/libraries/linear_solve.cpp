// A solve of A x = b by a black box. Its stand-in forms the residual b - A x with x held constant,
// and x then gets the derivative of A⁻¹ times that.
#include "runtime/derivatives.h"
#include "runtime/error.h"
#include "runtime/journal.h"
#include "runtime/libraries/user_rules.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <cmath>

namespace ebb::runtime {
namespace {

/// The solver starts from zero, and sees a right side of order one, whatever the derivatives'
/// scale.
std::vector<double> solveScaled(ebb_operator *solve, void *context, const double *entries,
                                const double *given, size_t n) {
  std::vector<double> right(given, given + n), solution(n);
  if (std::ranges::all_of(right, [](double entry) { return entry == 0; }))
    return solution;
  int exponent;
  std::frexp(std::ranges::max(right, {}, [](double entry) { return std::fabs(entry); }), &exponent);
  for (double &entry : right)
    entry = std::ldexp(entry, -exponent);
  solve(context, entries, right.data(), solution.data());
  for (double &entry : solution)
    entry = std::ldexp(entry, exponent);
  return solution;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

void ebb_linear_solve(ebb_operator *solve, ebb_operator *, ebb_operator *, void *context,
                      const double *entries, size_t, const double *b, double *x, size_t) {
  solve(context, entries, b, x);
}

void __ebb_solve_values(ebb_operator *solve, void *context, const double *entries, const double *b,
                        double *x, size_t n) {
  willRead(b, n * sizeof *b);
  willWrite(x, n * sizeof *x);
  solve(context, entries, b, x);
  noteOverwritten(x, n * sizeof *x);
}

void __ebb_solve_derivatives(ebb_operator *solve, ebb_operator *solveTransposed, void *context,
                             const double *entries, size_t entryCount, const double *residual,
                             double *x, size_t n) {
  if (sweep() == Sweep::Tangent)
    std::ranges::copy(solveScaled(solve, context, entries, derivativeOf(residual), n),
                      derivativeOf(x));
  if (sweep() != Sweep::Taping)
    return;
  if (!solveTransposed)
    fail("ebb_linear_solve: a gradient needs the transposed solver. For a symmetric operator, give "
         "the same function twice.");
  std::span kept = allocateArrayOnTape<double>(entryCount);
  std::copy_n(entries, entryCount, kept.begin());
  onReverse([=] {
    std::vector adjoint = solveScaled(solveTransposed, context, entryCount ? kept.data() : entries,
                                      derivativeOf(x), n);
    clearDerivatives(x, n * sizeof *x);
    addAdjoints(planeOf(sizeof *x), residual, adjoint.data(), n * sizeof *x);
  });
}
