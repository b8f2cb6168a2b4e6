/* Checks of what ebb takes for passive or constant memory. The usual harness is of no use here: it
 * is built without ebb, so all that it calls may run at any time, and nothing is constant.
 *
 * Each check has a table of its own, and code of its own that reads it, so that what is found out
 * about one table says nothing about another. */
#ifndef EBB_TESTS_MEMORY_CHECKS_H
#define EBB_TESTS_MEMORY_CHECKS_H

#include <ebb/ebb.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SIZE = 40, LARGE = 20000, FEW_BYTES = 2048 };

void add_check(const char *name, bool (*check)(void));
/* Makes the inputs, which are multiples of 1/8, and clears their derivatives. */
void start_inputs(double *x, double *dx);
/* Whether each derivative is the factor times a power of its input. */
bool is_power(const double *dx, double factor, int exponent);
/* Whether the last gradient had a tape of at most this size. */
bool taped_at_most(size_t bytes);

#ifdef __cplusplus
}
#endif

/* The optimiser must not see through a trick before ebb does. */
#define OPAQUE __attribute__((noinline, optnone))

/* Heads the definition of a function that returns whether all is well. */
#define CHECK(name)                                                                                \
  static bool name(void);                                                                          \
  __attribute__((constructor)) static void name##_add(void) { add_check(#name, name); }            \
  static bool name(void)

/* Heads a function `void name(double *table, double *values)`, which a request calls to copy SIZE
 * values to the table. The table is what `make` gives, before the request. The gradient is wrong if
 * the table is taken for passive, and also if it is taken for constant. */
#define ROUTE_TO(name, make)                                                                       \
  static double *name##_table;                                                                     \
  OPAQUE static void name(double *table, double *values);                                          \
  static double name##_objective(void *context) {                                                  \
    double *x = (double *)context, *table = name##_table, values[SIZE], sum = 0;                   \
    for (int turn = 1; turn <= 2; ++turn) {                                                        \
      for (int i = 0; i < SIZE; ++i)                                                               \
        values[i] = turn * x[i] * x[i];                                                            \
      name(table, values);                                                                         \
      for (int i = 0; i < SIZE; ++i)                                                               \
        sum += table[i] * table[i] * x[i];                                                         \
    }                                                                                              \
    return sum;                                                                                    \
  }                                                                                                \
  CHECK(name##_check) {                                                                            \
    static double x[SIZE], dx[SIZE], storage[SIZE] __attribute__((unused));                        \
    name##_table = make;                                                                           \
    start_inputs(x, dx);                                                                           \
    ebb_var input = ebb_wrt(x, dx, SIZE);                                                          \
    ebb_gradient(name##_objective, x, &input, 1);                                                  \
    return is_power(dx, 25, 4);                                                                    \
  }                                                                                                \
  OPAQUE static void name(double *table __attribute__((unused)), double *values)

#define ROUTE(name) ROUTE_TO(name, storage)

/* Heads a function `double *name(double *table)`, which returns its argument by some detour. That
 * runs before the request, and the request writes through its result. */
#define ALIAS(name)                                                                                \
  static double *name##_alias;                                                                     \
  OPAQUE static double *name(double *table);                                                       \
  ROUTE_TO(name##_route, (name##_alias = name(storage), storage)) {                                \
    for (int i = 0; i < SIZE; ++i)                                                                 \
      name##_alias[i] = values[i];                                                                 \
  }                                                                                                \
  OPAQUE static double *name(double *table)

/* Checks that a request tapes nothing for the LARGE elements, all 0.5, that `element` reads by the
 * index i once `set_up` has run. */
#define PROVED(name, set_up, element)                                                              \
  static double name##_objective(void *context) {                                                  \
    double *x = (double *)context, sum = 0;                                                        \
    for (int i = 0; i < LARGE; ++i)                                                                \
      sum += (element) * x[i % SIZE];                                                              \
    return sum;                                                                                    \
  }                                                                                                \
  CHECK(name) {                                                                                    \
    static double x[SIZE], dx[SIZE];                                                               \
    set_up;                                                                                        \
    start_inputs(x, dx);                                                                           \
    ebb_var input = ebb_wrt(x, dx, SIZE);                                                          \
    ebb_gradient(name##_objective, x, &input, 1);                                                  \
    return is_power(dx, 0.5 * LARGE / SIZE, 0) && taped_at_most(FEW_BYTES);                        \
  }

#endif
