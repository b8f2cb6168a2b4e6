/* ebb: derivatives of unmodified MPI/OpenMP programs. Compile and link with `ebb` in front of the
 * compiler's name.
 *
 * Variables are bound by address, however f reaches them. After a request, memory and output are as
 * after one plain call of f. Under MPI all ranks that f talks to make the request, and the result
 * is the derivative of the sum of their return values. */
#ifndef EBB_EBB_H
#define EBB_EBB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ebb_role { EBB_INPUT = 1, EBB_CONSTANT = 2, EBB_OUTPUT = 3 };

/* An array and its part in a request. Make one with ebb_wrt, ebb_const or ebb_output. */
typedef struct ebb_var {
  const void *values;
  void *derivatives;
  size_t count;
  int element_size; /* sizeof(float) or sizeof(double) */
  int role;         /* an ebb_role */
} ebb_var;

/* Returns f(context), and adds to each dx the derivative by what x held on entry. */
double ebb_gradient(double (*f)(void *), void *context, const ebb_var *vars, size_t count);

/* Returns f(context), and sets *slope to its derivative in the direction given by the dx. */
double ebb_directional(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                       double *slope);

/* Several derivatives from one run of f. Each dx and dy holds `lanes` arrays of n, one after the
 * other. weights and slopes hold one number per lane, for the return value. */
double ebb_gradients(int lanes, double (*f)(void *), void *context, const ebb_var *vars,
                     size_t count, const double *weights);
double ebb_directionals(int lanes, double (*f)(void *), void *context, const ebb_var *vars,
                        size_t count, double *slopes);

/* Returns f(context), and fills a row-major matrix with the derivative of each output by each
 * input, both in the order of the list. It takes the cheaper mode, and uses no dx or dy, which may
 * be null. f must not talk to other processes. */
double ebb_jacobian(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                    double *matrix);

/* A Jacobian in compressed rows, each with its columns in ascending order. Rows follow the outputs
 * and columns the inputs. Under MPI all ranks make each call. A rank holds its own rows, and the
 * columns are numbered through all ranks in their order. No dx or dy is used. */
typedef struct {
  size_t rows, columns, *row_starts, *column_indices;
  double *values;
} ebb_sparse;

/* Finds the inputs that each output depends on, on the branches that f takes now. */
ebb_sparse *ebb_sparse_pattern(double (*f)(void *), void *context, const ebb_var *vars,
                               size_t count);
/* Returns f(context), and fills the values. It stops the program if the pattern has grown. */
double ebb_sparse_jacobian(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                           ebb_sparse *matrix);
void ebb_sparse_free(ebb_sparse *matrix);

/* The forward sweep now, and any number of reverse sweeps later, whatever has become of the inputs.
 * Each weights the return value, reads each dy and adds to each dx. value may be null, and so may
 * the argument of ebb_release. */
typedef struct ebb_recording ebb_recording;
ebb_recording *ebb_record(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                          double *value);
void ebb_pull_back(ebb_recording *recording, double weight);
void ebb_release(ebb_recording *recording);

/* Returns the recorded value's slope along the dx, and gives each dy its tangent. It replays f from
 * the memory that ebb_record found, repeats no output, and leaves memory as it is. */
double ebb_push_forward(ebb_recording *recording);

/* Returns f(context). The dx of vars is a direction. Adds the Hessian times it to the dx of
 * products, a list of the same inputs. Outputs count with their weights, as in a gradient. */
double ebb_hessian_vector(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                          const ebb_var *products);

enum { EBB_ROUNDING_PLACES = 8 };

typedef struct ebb_rounding {
  double bound; /* on the result's absolute error, to first order */
  size_t count; /* of the places below, which add most to it, the worst first */
  struct {
    const char *where; /* function, file and line, if the code was compiled with -g */
    double bound;
  } places[EBB_ROUNDING_PLACES];
} ebb_rounding;

/* Returns f(context), and bounds its rounding error. Outputs count with their weights. No dx is
 * touched, and the list may be empty. */
double ebb_rounding_error(double (*f)(void *), void *context, const ebb_var *vars, size_t count,
                          ebb_rounding *error);

/* What this thread's errors do. By default they end the process. A request that fails and returns
 * gives NaN or a null pointer, and has changed no dx or dy. */
typedef enum { EBB_ERRORS_ABORT, EBB_ERRORS_RETURN } ebb_errors;
void ebb_set_errors(ebb_errors errors);
/* The message, which lasts until the next failure. NULL if this thread's last request succeeded. */
const char *ebb_last_error(void);

/* The size of the tape of this thread's last gradient, without the steps of marked loops. */
size_t ebb_bytes_taped(void);

/* Markers: each is the first statement of a loop's body. Outside a gradient they do nothing. */
void ebb_checkpoint_binomial(int snapshots);
void ebb_checkpoint_periodic(int period);
void ebb_checkpoint_within(size_t bytes); /* ebb picks the schedule that fits this budget */
void ebb_fixed_point(double tolerance);   /* the loop converges: differentiate its limit */

#ifdef __cplusplus
}
#endif

/* Fails the compilation of a call if the compiler knows this number, as it does that of a const
 * variable. It would put the number in the place of the variable's uses, which then have no slope.
 */
#ifdef __clang__
#define EBB_UNLESS_KNOWN(number)                                                                   \
  __attribute__((diagnose_if(__builtin_isfinite(number),                                           \
                             "ebb: a const variable cannot be an input, since the compiler puts "  \
                             "its value in its place. Declare it without const or constexpr.",     \
                             "error")))
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#else
#define EBB_UNLESS_KNOWN(number)
#endif

#define EBB_DEFINE_VAR(name, Real, role)                                                           \
  static inline ebb_var name(const Real *values, Real *derivatives, size_t count)                  \
      EBB_UNLESS_KNOWN(*values) {                                                                  \
    ebb_var var = {values, derivatives, count, (int)sizeof(Real), role};                           \
    return var;                                                                                    \
  }

/* ebb_wrt(x, dx, n): an input of n floats or doubles.
 * ebb_output(y, dy, n): a result left in memory. In a gradient dy weights what y holds on exit. In
 * a directional derivative dy gets its tangent.
 * ebb_const(a, n): a promise that the array never depends on an input. */
#ifdef __cplusplus
EBB_DEFINE_VAR(ebb_wrt, double, EBB_INPUT)
EBB_DEFINE_VAR(ebb_wrt, float, EBB_INPUT)
EBB_DEFINE_VAR(ebb_output, double, EBB_OUTPUT)
EBB_DEFINE_VAR(ebb_output, float, EBB_OUTPUT)
#else
EBB_DEFINE_VAR(ebb_wrt_double, double, EBB_INPUT)
EBB_DEFINE_VAR(ebb_wrt_float, float, EBB_INPUT)
EBB_DEFINE_VAR(ebb_output_double, double, EBB_OUTPUT)
EBB_DEFINE_VAR(ebb_output_float, float, EBB_OUTPUT)
#define ebb_wrt(x, dx, n) _Generic(*(x), double: ebb_wrt_double, float: ebb_wrt_float)(x, dx, n)
#define ebb_output(y, dy, n)                                                                       \
  _Generic(*(y), double: ebb_output_double, float: ebb_output_float)(y, dy, n)
#endif
#undef EBB_DEFINE_VAR

static inline ebb_var ebb_const_array(const void *values, size_t count, size_t element_size) {
  ebb_var var = {values, NULL, count, (int)element_size, EBB_CONSTANT};
  return var;
}
#define ebb_const(a, n) ebb_const_array(a, n, sizeof *(a))

#ifdef __cplusplus
#include "ebb.hpp"
#endif

#ifdef __clang__
#pragma clang diagnostic pop
#endif

#endif
