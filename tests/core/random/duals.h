/* All reals of a state, and the oracle for their derivatives. */
#ifndef EBB_TESTS_CORE_RANDOM_DUALS_H
#define EBB_TESTS_CORE_RANDOM_DUALS_H

#include "state.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { DOUBLES = 7 * LENGTH, FLOATS = 2 * LENGTH, REALS = DOUBLES + FLOATS + LENGTH };

struct reals {
  double doubles[DOUBLES];
  float floats[FLOATS];
  double coefficients[LENGTH]; /* the objectives read a copy */
};

/* The slope of one of random_objectives, at a state that points into `values`. It leaves those as
 * they are, and gives the tangents of what the objective would have left there. */
double slope_by_duals(int objective, const struct state *at, const struct reals *values,
                      const struct reals *direction, struct reals *tangents);

#ifdef __cplusplus
}
#endif

#endif
