/* Checks ebb's derivatives of a function, and prints the evidence and a verdict.
 *
 * A Taylor test compares the gradient with what the function does when its inputs move a little. A
 * dot-product test compares reverse mode with forward mode. Together they cost eleven plain calls,
 * a gradient and a directional derivative.
 *
 * The variables are those of ebb_gradient. Their values are restored before each call of f and at
 * the end, and their derivatives are not touched. Any other state that f changes, f must reset. */
#ifndef EBB_CHECK_H
#define EBB_CHECK_H

#include "ebb.h"

#if __has_include(<mpi.h>)
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For one process. Returns 1 if the derivatives have been shown to be right, and otherwise 0. */
int ebb_check(double (*f)(void *), void *context, const ebb_var *vars, size_t count);

/* Not for direct use: `sum` adds a number up over a group of processes, of which one prints. */
int __ebb_check_group(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                      double (*sum)(double, void *), void *group, int prints);

#ifdef __cplusplus
}
#endif

#ifdef MPI_VERSION
static inline double __ebb_check_sum(double share, void *comm) {
  MPI_Allreduce(MPI_IN_PLACE, &share, 1, MPI_DOUBLE, MPI_SUM, *(MPI_Comm *)comm);
  return share;
}

/* For the sum of f over the ranks of comm, which all make the call and all get the result. */
static inline int ebb_check_ranks(double (*f)(void *), void *context, const ebb_var *vars,
                                  size_t count, MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return __ebb_check_group(f, context, vars, count, __ebb_check_sum, &comm, rank == 0);
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
namespace ebb {

template <class Function, class... Vars> bool check(Function f, ebb_var first, Vars... rest) {
  const ebb_var vars[] = {first, rest...};
  return detail::checked(ebb_check(detail::call<Function>, &f, vars, 1 + sizeof...(rest)));
}

#ifdef MPI_VERSION
template <class Function, class... Vars>
bool check_ranks(MPI_Comm comm, Function f, ebb_var first, Vars... rest) {
  const ebb_var vars[] = {first, rest...};
  return detail::checked(
      ebb_check_ranks(detail::call<Function>, &f, vars, 1 + sizeof...(rest), comm));
}
#endif

} // namespace ebb
#endif

#endif
