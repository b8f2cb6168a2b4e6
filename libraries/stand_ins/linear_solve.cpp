// The black-box solve of <ebb/rules.h>. See runtime/libraries/linear_solve.cpp.
#include "runtime/libraries/user_rules.h"

#include <cstring>

using namespace ebb::runtime;

namespace {

struct OperatorScope {
  Coupling *coupling;
  ~OperatorScope() { __ebb_end_operator(coupling); }
};

void linearSolve(Solvers solvers, ebb_operator *solve, ebb_operator *solveTransposed,
                 ebb_operator *multiply, void *context, const double *entries, size_t entryCount,
                 const double *b, double *x, size_t n) {
  double *right = new double[2 * n], *residual = right + n;
  std::memcpy(right, b, n * sizeof *b);
  __ebb_solve_values(solve, context, entries, entryCount, b, x, n);
  for (int steps = multiply ? __ebb_derivative_order() : 1; steps > 0; --steps) {
    std::memset(residual, 0, n * sizeof *residual);
    Coupling *coupling = __ebb_begin_operator(solvers);
    if (OperatorScope scope{coupling}; multiply)
      multiply(context, entries, x, residual);
    for (size_t i = 0; i < n; ++i)
      residual[i] = right[i] - residual[i];
    __ebb_solve_derivatives(coupling, solve, solveTransposed, context, entries, entryCount, right,
                            residual, x, n);
  }
  delete[] right;
}

} // namespace

#define LINEAR_SOLVE(name, solvers)                                                                \
  void name(ebb_operator *solve, ebb_operator *solveTransposed, ebb_operator *multiply,            \
            void *context, const double *entries, size_t entryCount, const double *b, double *x,   \
            size_t n) {                                                                            \
    linearSolve(solvers, solve, solveTransposed, multiply, context, entries, entryCount, b, x, n); \
  }

LINEAR_SOLVE(ebb_linear_solve, Solvers::MayTalk)
LINEAR_SOLVE(__ebb_solitary_linear_solve, Solvers::Solitary)
