/* What a kernel and the harness offer each other. A kernel is one file, linked with harness.c and
 * support.c. If its name ends in _omp, it is built with OpenMP. */
#ifndef EBB_BENCHMARKS_KERNEL_H
#define EBB_BENCHMARKS_KERNEL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kernel defines these two. The objective gets what set_up returned, leaves the inputs alone,
 * and gives the same value at each call. */
void *set_up(void);
double objective(void *problem);

/* Returns the objective, and adds the derivatives by the i-th declared input to gradients[i]. */
typedef double hand_adjoint(void *problem, double *const *gradients);

/* For set_up to call. */
void declare_input(const double *values, size_t count);
void declare_hand_adjoint(hand_adjoint *adjoint);

/* Returns its argument, of which the optimiser then knows nothing. */
int hidden(int size);

/* The next number of a fixed pseudo-random sequence. */
double uniform(double low, double high);

/* Zeroed memory that lasts until the program ends. */
void *allocate(size_t count, size_t element_size);

#ifdef __cplusplus
}

/* A kernel with one input may define its objective for any type of real. Peers then run it too. */
template <class Real> Real evaluate(const void *problem, const Real *input);
#endif

#endif
