/* Test programs in C and C++ that hold many objectives. The harness supplies main(), which checks
 * each objective's derivatives in both modes. See tests/README.md.
 *
 *   OBJECTIVE(product) { return x[0] * x[1]; }
 *   OBJECTIVE(with_state, .setup = reset_state) { ... } */
#ifndef EBB_TESTS_HARNESS_OBJECTIVES_H
#define EBB_TESTS_HARNESS_OBJECTIVES_H

#include <ebb/ebb.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#define OBJECTIVE_C_LINKAGE extern "C"
#else
#define OBJECTIVE_C_LINKAGE extern
#endif

/* The length of x. Each rank has values of its own, all in [0.5, 1.5], and may overwrite them. */
#define INPUTS 32

enum objective_mode { OBJECTIVE_PLAIN, OBJECTIVE_REVERSE, OBJECTIVE_FORWARD };

struct objective {
  const char *name;
  double (*evaluate)(enum objective_mode, double *x, double *dx, double *slope);

  /* The options, which C++ wants in this order. */
  void (*setup)(void); /* runs before each evaluation, outside the request */
  bool single;         /* computes in float */
  bool iterative;      /* a derivative is itself iterated to a tolerance */
  bool by_name;        /* runs only if named, as one that must be refused does */
};

void register_objective(const struct objective *);

#ifdef __cplusplus
}
#endif

/* The options that an objective does not name are zero. */
#pragma clang diagnostic ignored "-Wmissing-designated-field-initializers"

/* Each objective has requests of its own, as in a user's program. */
#define OBJECTIVE_REGISTER(f, ...)                                                                 \
  static double f##_on_context(void *x) { return f((double *)x); }                                 \
  static double f##_evaluate(enum objective_mode mode, double *x, double *dx, double *slope) {     \
    ebb_var input = ebb_wrt(x, dx, INPUTS);                                                        \
    if (mode == OBJECTIVE_REVERSE)                                                                 \
      return ebb_gradient(f##_on_context, x, &input, 1);                                           \
    if (mode == OBJECTIVE_FORWARD)                                                                 \
      return ebb_directional(f##_on_context, x, &input, 1, slope);                                 \
    return f(x);                                                                                   \
  }                                                                                                \
  __attribute__((constructor)) static void f##_register(void) {                                    \
    static const struct objective entry = {.name = #f, .evaluate = f##_evaluate, __VA_ARGS__};     \
    register_objective(&entry);                                                                    \
  }

/* Heads the definition of `double f(double *x)`. */
#define OBJECTIVE(f, ...)                                                                          \
  static double f(double *x);                                                                      \
  OBJECTIVE_REGISTER(f, __VA_ARGS__)                                                               \
  static double f(double *x)

/* The same for a function with C linkage in another file, which may be Fortran. */
#define EXTERNAL_OBJECTIVE(f, ...)                                                                 \
  OBJECTIVE_C_LINKAGE double f(double *x);                                                         \
  OBJECTIVE_REGISTER(f, __VA_ARGS__)

#endif
