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

enum objective_mode {
  OBJECTIVE_PLAIN = 0,
  OBJECTIVE_REVERSE = 1,
  OBJECTIVE_FORWARD = 2,
  OBJECTIVE_RECORD = 4,
  OBJECTIVE_REVERSE_LANES = 8,
  OBJECTIVE_FORWARD_LANES = 16,
  OBJECTIVE_HESSIAN = 32,
  OBJECTIVE_PUSH_FORWARD = 64
};

/* Each further mode takes about as long to build as the first two, so a program asks for them. */
#ifndef MORE_MODES
#define MORE_MODES 0
#endif
#define EVERY_MODE                                                                                 \
  (OBJECTIVE_RECORD | OBJECTIVE_REVERSE_LANES | OBJECTIVE_FORWARD_LANES | OBJECTIVE_HESSIAN)

/* Five lanes take two reverse sweeps, and leave a lane of the second empty. */
enum { REVERSE_LANES = 5, FORWARD_LANES = 3 };

struct objective {
  const char *name;
  /* `more` holds the slopes, the weights or the Hessian's product. */
  double (*evaluate)(enum objective_mode, double *x, double *dx, double *more);
  int more_modes;

  /* The options, which C++ wants in this order. */
  void (*setup)(void); /* runs before each evaluation, outside the request */
  bool single;         /* computes in float */
  bool iterative;      /* a derivative is itself iterated to a tolerance */
  bool by_name;        /* runs only if named, as one that must be refused does */
};

void register_objective(const struct objective *);

static inline void scale_inputs(double *x, double factor) {
  for (int i = 0; i < INPUTS; ++i)
    x[i] *= factor;
}

/* Pulls back twice, with weights that sum to 1, while x is spoilt. Then releases the recording. */
static inline void pull_back_and_release(ebb_recording *recording, double *x) {
  scale_inputs(x, -4);
  ebb_pull_back(recording, 2);
  ebb_pull_back(recording, -1);
  ebb_release(recording);
  scale_inputs(x, -0.25);
}

/* The same for the slope, which is the mean of two. */
static inline double push_forward_and_release(ebb_recording *recording, double *x) {
  scale_inputs(x, -4);
  double sum = ebb_push_forward(recording) + ebb_push_forward(recording);
  ebb_release(recording);
  scale_inputs(x, -0.25);
  return sum / 2;
}

#ifdef __cplusplus
}
#endif

/* The options that an objective does not name are zero. */
#pragma clang diagnostic ignored "-Wmissing-designated-field-initializers"

/* Each objective has requests of its own, as in a user's program. */
#define OBJECTIVE_REGISTER(f, ...)                                                                 \
  static double f##_on_context(void *x) { return f((double *)x); }                                 \
  static double f##_evaluate(enum objective_mode mode, double *x, double *dx, double *more) {      \
    ebb_var input = ebb_wrt(x, dx, INPUTS);                                                        \
    if (mode == OBJECTIVE_REVERSE)                                                                 \
      return ebb_gradient(f##_on_context, x, &input, 1);                                           \
    if (mode == OBJECTIVE_FORWARD)                                                                 \
      return ebb_directional(f##_on_context, x, &input, 1, more);                                  \
    if ((MORE_MODES) & OBJECTIVE_RECORD && mode == OBJECTIVE_RECORD) {                             \
      double value;                                                                                \
      pull_back_and_release(ebb_record(f##_on_context, x, &input, 1, &value), x);                  \
      return value;                                                                                \
    }                                                                                              \
    if ((MORE_MODES) & OBJECTIVE_REVERSE_LANES && mode == OBJECTIVE_REVERSE_LANES)                 \
      return ebb_gradients(REVERSE_LANES, f##_on_context, x, &input, 1, more);                     \
    if ((MORE_MODES) & OBJECTIVE_FORWARD_LANES && mode == OBJECTIVE_FORWARD_LANES)                 \
      return ebb_directionals(FORWARD_LANES, f##_on_context, x, &input, 1, more);                  \
    if ((MORE_MODES) & OBJECTIVE_PUSH_FORWARD && mode == OBJECTIVE_PUSH_FORWARD) {                 \
      double value;                                                                                \
      *more = push_forward_and_release(ebb_record(f##_on_context, x, &input, 1, &value), x);       \
      return value;                                                                                \
    }                                                                                              \
    ebb_var product = ebb_wrt(x, more, INPUTS);                                                    \
    if ((MORE_MODES) & OBJECTIVE_HESSIAN && mode == OBJECTIVE_HESSIAN)                             \
      return ebb_hessian_vector(f##_on_context, x, &input, 1, &product);                           \
    return f(x);                                                                                   \
  }                                                                                                \
  __attribute__((constructor)) static void f##_register(void) {                                    \
    static const struct objective entry = {                                                        \
        .name = #f, .evaluate = f##_evaluate, .more_modes = MORE_MODES, __VA_ARGS__};              \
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
