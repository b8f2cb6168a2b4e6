// The black-box solve of <ebb/rules.h>. See libraries/runtime/linear_solve.cpp.
#include "libraries/runtime/user_rules.h"

#include <cstring>

void ebb_linear_solve(ebb_operator *solve, ebb_operator *solveTransposed, ebb_operator *multiply,
                      void *context, const double *entries, size_t entryCount, const double *b,
                      double *x, size_t n) {
  double *right = new double[2 * n], *residual = right + n;
  std::memcpy(right, b, n * sizeof *b);
  ebb::runtime::Coupling *coupling =
      __ebb_solve_values(solve, context, entries, entryCount, b, x, n);
  for (int steps = multiply ? __ebb_derivative_order() : 1; steps > 0; --steps) {
    std::memset(residual, 0, n * sizeof *residual);
    if (multiply)
      multiply(context, entries, x, residual);
    for (size_t i = 0; i < n; ++i)
      residual[i] = right[i] - residual[i];
    __ebb_solve_derivatives(coupling, /*last=*/steps == 1, solve, solveTransposed, context, entries,
                            entryCount, right, residual, x, n);
  }
  delete[] right;
}
