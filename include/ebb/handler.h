/* Support for a library whose numbers lie behind handles. See docs/guide/handlers.md.
 *
 * A handler is a file that is compiled with ebb and linked into the program. It gives the library's
 * functions source, which requests differentiate in their place. All other code still calls the
 * library. The functions of this header are for that source alone. */
#ifndef EBB_HANDLER_H
#define EBB_HANDLER_H

#include "rules.h"

/* Heads the definition that stands in for f, a function with C linkage or a variable that points to
 * one. Within it, a call of f itself is the library's, and passes no derivative. */
#define EBB_STAND_IN(Result, f, ...)                                                               \
  __attribute__((used)) static __typeof__(*(f)) ebb_stand_in_##f __asm__(#f ".ebb.stand_in");      \
  static Result ebb_stand_in_##f(__VA_ARGS__)

/* Marks a function of the handler's that runs as it is. It passes no derivative, and leaves those
 * of the memory that it writes as they are. */
#define EBB_AS_IS __attribute__((noinline, section(".text.ebb.as_is")))

/* Both take names and globs, with spaces between them, and apply to functions without a stand-in.
 * The first are called as they are, and must write no real. The others stop a request. */
#define EBB_PASSIVE(functions) EBB_LIST("ebb.passive", functions)
#define EBB_REFUSED(functions, why) EBB_LIST("ebb.refused", functions "\0" why)

/* Names functions, passive or with a stand-in, that leave the library as they find it, alone or in
 * pairs. Only these may be called where forward mode replays the whole objective, for further
 * lanes. */
#define EBB_REPEATABLE(functions) EBB_LIST("ebb.repeatable", functions)

#ifdef __cplusplus
extern "C" {
#endif

/* The library is about to overwrite or free these bytes, which then depend on no input. */
void ebb_overwritten(const void *memory, size_t bytes);

/* The library takes these numbers where their derivatives cannot follow. If one depends on an
 * input, the request stops with the message. Ranks that share such numbers all call this. */
void ebb_require_constant(const double *numbers, size_t count, const char *message);

/* Updates `out` by a linear map of `in` and `out`, whose coefficients depend on no input. If
 * `transposed`, it is given their adjoints, and updates both by the transposed map. */
typedef void ebb_linear_map(const void *context, int transposed, double *in, double *out);

/* Applies such a map to the arrays, and to their derivatives. ebb keeps a copy of the context. */
void ebb_apply_linear(ebb_linear_map *map, const void *context, size_t context_bytes,
                      const double *in, size_t in_count, double *out, size_t out_count);

/* An equation F(x) = 0, and what it takes to solve with its Jacobian J, or with the transpose. */
typedef struct ebb_equation {
  double *x;
  size_t count;
  /* Derivatives are corrected until their defect has fallen by this factor. */
  double tolerance;
  /* The norm over all ranks. It may first remove the part of a defect that lies outside J's range.
   */
  double (*norm)(const struct ebb_equation *, int transposed, double *defect);
  /* Approximately solves J step = defect, from a step of zero. `tolerance` would be enough. */
  void (*solve)(const struct ebb_equation *, int transposed, double tolerance, double *defect,
                double *step);
  const char *solver; /* for messages */
} ebb_equation;

/* The library has just solved the equation: gives x the derivative of that solution. `residual`
 * adds F(x) to r, and is differentiated. The equation may be the start of a struct of `bytes`, of
 * which ebb keeps a copy. */
void ebb_solved(void (*residual)(const ebb_equation *, double *r), const ebb_equation *equation,
                size_t bytes);

/* For an equation's `solve`, while it is transposed: sets `product` to the transposed Jacobian
 * times `factor`, by a reverse sweep of the residual. So it needs no matrix. All ranks call it
 * together. */
void ebb_multiply_transposed(const double *factor, double *product);

/* Whether a reverse sweep may follow, so that what it needs of the library's objects must last. */
int ebb_is_taping(void);

/* A pointer that belongs to a handle for the length of the request. It starts as null. */
void **ebb_attachment(const void *handle);

/* Calls release(data) when the request ends, or the recording is released. The last comes first. */
void ebb_defer(void (*release)(void *), void *data);

/* Stops the program with a message, which should give the cause and the way out. */
__attribute__((noreturn, format(printf, 1, 2))) void ebb_stop(const char *format, ...);

#ifdef __cplusplus
}
#endif

#define EBB_LIST(kind, text)                                                                       \
  __attribute__((used, section(kind))) static const char EBB_JOIN(ebb_list_, __COUNTER__)[] = text

#endif
