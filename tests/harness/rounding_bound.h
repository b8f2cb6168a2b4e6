/* Checks the bound on a formula's rounding error, against the same formula in long double.
 *
 * At each of many nearby points it must hold, and blame the line marked GUILTY. It must also lie
 * within 100 times the largest error among them. */
#ifndef EBB_TESTS_HARNESS_ROUNDING_BOUND_H
#define EBB_TESTS_HARNESS_ROUNDING_BOUND_H

#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int guilty_line;
#define GUILTY (guilty_line = __LINE__)

static int check(const char *name, double (*f)(void *), long double (*exact)(long double),
                 double at) {
  double worst_error = 0, worst_bound = 0;
  for (int i = 0; i < 300; ++i) {
    double x = at * (1 + 1e-3 * drand48());
    ebb_rounding rounding;
    double error = fabsl(ebb_rounding_error(f, &x, NULL, 0, &rounding) - exact(x));
    const char *where = rounding.count ? rounding.places[0].where : "nowhere:0";
    if (!(error <= rounding.bound) || atoi(strrchr(where, ':') + 1) != guilty_line) {
      printf("%s at %.17g: error %g, bound %g, %s and not line %d\n", name, x, error,
             rounding.bound, where, guilty_line);
      return 1;
    }
    worst_error = fmax(worst_error, error);
    worst_bound = fmax(worst_bound, rounding.bound);
  }
  printf("%-20s bound %.2g, largest error %.2g\n", name, worst_bound, worst_error);
  return !(worst_bound <= 100 * worst_error);
}

#define CHECK(f, exact, at) check(#f, f, exact, at)

#endif
