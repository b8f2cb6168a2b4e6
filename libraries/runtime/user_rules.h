// The runtime's side of <ebb/rules.h>.
#ifndef EBB_LIBRARIES_RUNTIME_USER_RULES_H
#define EBB_LIBRARIES_RUNTIME_USER_RULES_H

#include "ebb/rules.h"

namespace ebb::runtime {

/// One of the user's declarations, as the plugin leaves it in the program. A prefix has only a
/// name, and an inactive function no rules.
struct Declaration {
  const char *name;
  ebb_function *function, *describe, *forward, *reverse, *second;
};

/// The reverse sweep will hand this pointer to the user's function. Stops the program if that would
/// make a recording depend on memory that the caller has not promised to leave alone.
void requireLasting(const void *handle, const char *what, const char *function);

/// Whether a function of the user's may wait for other processes, so that this one must call it
/// whenever they do.
bool othersMayWait();

/// The ranks that a solver connects.
struct Coupling;

} // namespace ebb::runtime

extern "C" {
// The parts of ebb_linear_solve. The last is repeated for each order of derivatives, and adds to
// x's derivative that of a solve for `residual`.
ebb::runtime::Coupling *__ebb_solve_values(ebb_operator *solve, void *context,
                                           const double *entries, size_t entryCount,
                                           const double *b, double *x, size_t n);
int __ebb_derivative_order();
void __ebb_solve_derivatives(ebb::runtime::Coupling *coupling, int last, ebb_operator *solve,
                             ebb_operator *solveTransposed, void *context, const double *entries,
                             size_t entryCount, const double *b, const double *residual, double *x,
                             size_t n);
}

#endif
