// The runtime's side of <ebb/rules.h>.
#ifndef EBB_RUNTIME_LIBRARIES_USER_RULES_H
#define EBB_RUNTIME_LIBRARIES_USER_RULES_H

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

} // namespace ebb::runtime

extern "C" {
// Around the call of an inactive function. A watched object is a local variable that it may write.
// A reader, whose name is given, is known to write an array, which the user must have announced.
void __ebb_watch(void *object, size_t bytes);
void __ebb_require_announced(const char *reader);
void __ebb_end_inactive_call();

// The two halves of ebb_linear_solve. The second adds to x's derivative that of a solve for
// `residual`, and is repeated for each order of derivatives.
void __ebb_solve_values(ebb_operator *solve, void *context, const double *entries,
                        size_t entryCount, const double *b, double *x, size_t n);
int __ebb_derivative_order();
void __ebb_solve_derivatives(ebb_operator *solve, ebb_operator *solveTransposed, void *context,
                             const double *entries, size_t entryCount, const double *residual,
                             double *x, size_t n);
}

#endif
