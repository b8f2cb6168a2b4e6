// The runtime's side of <ebb/rules.h>.
#ifndef EBB_RUNTIME_LIBRARIES_USER_RULES_H
#define EBB_RUNTIME_LIBRARIES_USER_RULES_H

#include "ebb/rules.h"

namespace ebb::runtime {

/// One of the user's declarations, as the plugin leaves it in the program. A prefix has only a
/// name, and an inactive function no rules.
struct Declaration {
  const char *name;
  ebb_function *function, *describe, *forward, *reverse;
};

} // namespace ebb::runtime

extern "C" {
// Around the call of an inactive function. A watched object is a local variable that it may write.
// A reader, whose name is given, is known to write an array, which the user must have announced.
void __ebb_watch(void *object, size_t bytes);
void __ebb_require_announced(const char *reader);
void __ebb_end_inactive_call();

// The two halves of ebb_linear_solve. The second gives x the derivative of a solve for `residual`.
void __ebb_solve_values(ebb_operator *solve, void *context, const double *entries, const double *b,
                        double *x, size_t n);
void __ebb_solve_derivatives(ebb_operator *solve, ebb_operator *solveTransposed, void *context,
                             const double *entries, size_t entryCount, const double *residual,
                             double *x, size_t n);
}

#endif
