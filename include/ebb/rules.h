/* Rules for functions that ebb cannot or should not differentiate. See docs/guide/rules.md.
 *
 * A declaration stands at file scope, in any file that is compiled with ebb, and holds for the
 * whole program. If the function has source, that file must see the declaration too. */
#ifndef EBB_RULES_H
#define EBB_RULES_H

#include <stddef.h>

/* The result of f and all that it writes are constants. A replay does not call it again.
 * f is a function, or its symbol as a string. The symbol can name a constructor too, and needs no
 * declaration of f. */
#define EBB_INACTIVE(f) EBB_DECLARATION(ebb_inactive(__extension__(ebb_function *)(f)))

/* The same for each function whose name starts with this string. */
#define EBB_INPUT_OUTPUT(prefix) EBB_DECLARATION(ebb_input_output(prefix))

/* The derivatives of f. `describe` takes f's arguments, and calls ebb_reads, ebb_writes,
 * ebb_updates or ebb_keeps for each pointer among them, in their order. `forward` and `reverse`
 * take f's arguments too, but each real or array of reals as two pointers, to its value and to its
 * derivative. A real result follows in the same form. A rule that is not needed may be NULL. */
#define EBB_RULE(f, describe, forward, reverse)                                                    \
  EBB_DECLARATION(ebb_rule((ebb_function *)(f), (ebb_function *)(describe),                        \
                           (ebb_function *)(forward), (ebb_function *)(reverse)))

/* The same, for ebb_hessian_vector too. `second` is the tangent of `reverse` at fixed adjoints of
 * the outputs. It takes each real or array as three pointers: value, tangent and derivative. */
#define EBB_SECOND_ORDER_RULE(f, describe, forward, reverse, second)                               \
  EBB_DECLARATION(ebb_second_order_rule((ebb_function *)(f), (ebb_function *)(describe),           \
                                        (ebb_function *)(forward), (ebb_function *)(reverse),      \
                                        (ebb_function *)(second)))

/* Arrays of n floats or doubles: an input, an output, or both. */
#define ebb_reads(x, n) ebb_describe(EBB_READS, x, n, sizeof *(x))
#define ebb_writes(x, n) ebb_describe(EBB_WRITES, x, n, sizeof *(x))
#define ebb_updates(x, n) ebb_describe(EBB_UPDATES, x, n, sizeof *(x))
/* Data without derivatives, of which the rules get a copy. With a literal 0 for the bytes it is a
 * handle, and they get the pointer. */
#define ebb_keeps(data, bytes)                                                                     \
  ebb_describe(EBB_KEEPS, data, bytes, !__builtin_constant_p(bytes) || (bytes) != 0)

#ifdef __cplusplus
extern "C" {
#endif

/* The same number, as a constant. */
double ebb_detach(double value);

/* The next call of an inactive function overwrites these bytes. For functions without source. */
void ebb_will_overwrite(void *memory, size_t bytes);

/* Applies a linear operator, or its inverse, that is given by a context and an array of entries. */
typedef void ebb_operator(void *context, const double *entries, const double *in, double *out);

/* Calls solve(context, entries, b, x) for n unknowns, and differentiates the equation instead of
 * the solver. Only `multiply` needs source. It may be NULL if the operator depends on no input. */
void ebb_linear_solve(ebb_operator *solve, ebb_operator *solve_transposed, ebb_operator *multiply,
                      void *context, const double *entries, size_t entry_count, const double *b,
                      double *x, size_t n);

/* What the macros are made of. */
enum ebb_access { EBB_KEEPS, EBB_READS, EBB_WRITES, EBB_UPDATES };
typedef void ebb_function(void);
void ebb_describe(int access, const void *array, size_t count, size_t element_size);
void ebb_inactive(ebb_function *f);
void ebb_input_output(const char *prefix);
void ebb_rule(ebb_function *f, ebb_function *describe, ebb_function *forward,
              ebb_function *reverse);
void ebb_second_order_rule(ebb_function *f, ebb_function *describe, ebb_function *forward,
                           ebb_function *reverse, ebb_function *second);

#ifdef __cplusplus
}
#endif

#define EBB_JOIN_EXPANDED(a, b) a##b
#define EBB_JOIN(a, b) EBB_JOIN_EXPANDED(a, b)
#define EBB_DECLARATION(marker)                                                                    \
  __attribute__((used)) static void EBB_JOIN(ebb_declaration_, __COUNTER__)(void) { marker; }      \
  struct ebb_needs_a_semicolon

#endif
