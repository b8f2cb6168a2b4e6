// A solve of A x = b by a black box. Its stand-in forms the residual b - A x with x held constant,
// and x then gets the derivative of A⁻¹ times that, with A⁻¹ held constant too. This is a step of
// iterative refinement, and each such step makes one more order of x's derivatives exact.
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

void __ebb_solve_values(ebb_operator *solve, void *context, const double *entries,
                        size_t entryCount, const double *b, double *x, size_t n) {
  willRead(entries, entryCount * sizeof *entries);
  willRead(b, n * sizeof *b);
  willWrite(x, n * sizeof *x);
  solve(context, entries, b, x);
  noteOverwritten(x, n * sizeof *x);
}

int __ebb_derivative_order() { return request().secondOrder() ? 2 : 1; }

void __ebb_solve_derivatives(ebb_operator *solve, ebb_operator *solveTransposed, void *context,
                             const double *entries, size_t entryCount, const double *residual,
                             double *x, size_t n) {
  if (carriesTangents())
    for (const Lane &lane : mirror().lanes) {
      std::vector correction = solveScaled(solve, context, entries, lane.of(residual), n);
      std::ranges::transform(correction, std::span(lane.of(x), n), lane.of(x), std::plus());
    }
  if (sweep() != Sweep::Taping)
    return;
  if (!solveTransposed)
    fail("ebb_linear_solve: a gradient needs the transposed solver. For a symmetric operator, give "
         "the same function twice.");
  requireLasting(context, "the context of", "ebb_linear_solve");
  if (!entryCount)
    requireLasting(entries, "the entries of", "ebb_linear_solve");
  std::span kept = allocateArrayOnTape<double>(entryCount);
  std::copy_n(entries, entryCount, kept.begin());
  onReverse([=] {
    for (const Lane &lane : mirror().lanes) {
      std::vector adjoint =
          solveScaled(solveTransposed, context, entryCount ? kept.data() : entries, lane.of(x), n);
      addAdjoints(lane.plane(sizeof *x), residual, adjoint.data(), n * sizeof *x);
    }
  });
}
