/* Timing, and the comparison of derivatives. */
#ifndef EBB_BENCHMARKS_MEASURE_H
#define EBB_BENCHMARKS_MEASURE_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REPEATS = 7 };

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Runs the statement, and lowers `best` to the seconds that it took. */
#define KEEP_BEST(best, statement)                                                                 \
  do {                                                                                             \
    double start = now();                                                                          \
    statement;                                                                                     \
    double seconds = now() - start;                                                                \
    if (seconds < (best))                                                                          \
      (best) = seconds;                                                                            \
  } while (0)

/* Returns the relative error, or ends the program if it is too large. A reference of zero fails. */
static inline double check(const char *what, double value, double reference) {
  double error = fabs(value - reference) / fabs(reference);
  if (error <= 1e-9)
    return error;
  fprintf(stderr, "%s is %.17g, but should be %.17g\n", what, value, reference);
  exit(1);
}

/* Ends the program if any value is off, relative to the largest of the references. */
static inline void check_each(const char *what, const double *values, const double *references,
                              size_t count) {
  double largest = 0;
  for (size_t i = 0; i < count; i++)
    largest = fmax(largest, fabs(references[i]));
  for (size_t i = 0; i < count; i++) {
    if (fabs(values[i] - references[i]) / largest <= 1e-9)
      continue;
    fprintf(stderr, "%s is %.17g at %zu, but should be %.17g\n", what, values[i], i, references[i]);
    exit(1);
  }
}

#endif
