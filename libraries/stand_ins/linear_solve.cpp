// The black-box solve of <ebb/rules.h>. See runtime/libraries/linear_solve.cpp.
#include "runtime/libraries/user_rules.h"

#include <cstring>

void ebb_linear_solve(ebb_operator *solve, ebb_operator *solveTransposed, ebb_operator *multiply,
                      void *context, const double *entries, size_t entryCount, const double *b,
                      double *x, size_t n) {
  double *residual = new double[2 * n](), *product = residual + n;
  std::memcpy(residual, b, n * sizeof *b);
  __ebb_solve_values(solve, context, entries, b, x, n);
  if (multiply) {
    multiply(context, entries, x, product);
    for (size_t i = 0; i < n; ++i)
      residual[i] -= product[i];
  }
  __ebb_solve_derivatives(solve, solveTransposed, context, entries, entryCount, residual, x, n);
  delete[] residual;
}
