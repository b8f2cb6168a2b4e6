/* A library whose request goes through a function that it exports, and another may replace. */
#include "slope.h"

#ifndef FACTOR
#define FACTOR 2
#endif

__attribute__((noinline)) double factor(double x) { return FACTOR * x; }

static double objective(void *x) { return factor(*(double *)x); }

double slope_of_power(double x) { return slope_at(objective, &x); }
