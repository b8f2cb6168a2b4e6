/* What the objectives of this folder share. */
#ifndef EBB_TESTS_FILES_COMMON_H
#define EBB_TESTS_FILES_COMMON_H

#include "objectives.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Makes n numbers that depend on x. */
static inline void produce(double *values, int n, const double *x) {
  for (int i = 0; i < n; ++i)
    values[i] = x[i % INPUTS] * x[(i + 5) % INPUTS];
}

/* Is linear in none of n numbers, and weighs each differently. */
static inline double consume(const double *values, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += sin(values[i] + 0.1 * i);
  return sum;
}

/* Two names of files that no other test uses. */
static char first_name[32], second_name[32];

static inline void remove_files(void) {
  remove(first_name);
  remove(second_name);
}

static inline void name_files(void) {
  if (!*first_name)
    atexit(remove_files);
  snprintf(first_name, sizeof first_name, "first-%d", getpid());
  snprintf(second_name, sizeof second_name, "second-%d", getpid());
}

#define FILE_OBJECTIVE(f) OBJECTIVE(f, .setup = name_files)

/* An objective that must stop. The harness begins with reverse mode, so with $FORWARD_FIRST this
 * asks for a slope before it does. */
#define STOPPING_OBJECTIVE(f)                                                                      \
  static double f##_body(double *x);                                                               \
  static double f##_by_context(void *x) { return f##_body((double *)x); }                          \
  static void f##_setup(void) {                                                                    \
    double x[INPUTS], dx[INPUTS], slope;                                                           \
    for (int i = 0; i < INPUTS; ++i)                                                               \
      x[i] = dx[i] = 1;                                                                            \
    ebb_var input = ebb_wrt(x, dx, INPUTS);                                                        \
    name_files();                                                                                  \
    if (getenv("FORWARD_FIRST"))                                                                   \
      ebb_directional(f##_by_context, x, &input, 1, &slope), exit(0);                              \
  }                                                                                                \
  OBJECTIVE(f, .setup = f##_setup, .by_name = true) { return f##_body(x); }                        \
  static double f##_body(double *x)

#endif
