/* What a random objective works on. Every real is an input, and may be an output too. */
#ifndef EBB_TESTS_CORE_RANDOM_STATE_H
#define EBB_TESTS_CORE_RANDOM_STATE_H

#include <stdbool.h>

/* Bounds, counters and stored indices lie in [0, MOST]. An array reaches MARGIN elements below its
 * pointer, and far enough above it for two such indices to pick a row and a column. */
enum { MOST = 40, MARGIN = 64, LENGTH = (MOST + 1) * (MOST + 1) + 3 * MARGIN };

struct particle {
  double x, y, z;
};

struct state {
  int n, m;
  double *a, *b, *c; /* may overlap */
  double *w;         /* overlaps nothing */
  float *f, *g;      /* may overlap */
  struct particle *p;
  int *index;
};

struct random_objective {
  unsigned seed;
  double (*function)(void *state);
  bool single; /* computes in float too */
};

/* Inputs that nothing overwrites, and that no state leads to. */
extern double coefficients_with_margin[LENGTH];

/* Ends with a null function. */
extern const struct random_objective random_objectives[];

#endif
