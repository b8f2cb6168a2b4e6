/* A program that prints two slopes of one function. The second comes from a plugin, which is loaded
 * by code that ebb has not compiled, and makes a request of its own kind. */
#include "slope.h"

#include <stdio.h>

typedef double plugin(double (*f)(void *), double *weight);

#ifdef RECORDS
double run(double (*f)(void *), double *weight) {
  double x = 2, slope = 0;
  ebb_var input = ebb_wrt(&x, &slope, 1);
  ebb_recording *recording = ebb_record(f, &x, &input, 1, NULL);
  *weight = 0;
  ebb_pull_back(recording, 1);
  return slope;
}
#elif defined REPEATS
double run(double (*f)(void *), double *weight) {
  double x = 2, directions[3] = {0, 0, 1}, slopes[3];
  ebb_var input = ebb_wrt(&x, directions, 1);
  ebb_directionals(3, f, &x, &input, 1, slopes);
  return slopes[2];
}
#elif defined SAME
double run(double (*f)(void *), double *weight) { return slope_at(f, weight); }
#else
plugin *load(const char *file);
static double weight = 3;

static double objective(void *x) { return weight * *(double *)x * *(double *)x; }

int main(int argc, char **argv) {
  double x = 2, directions[2] = {1, 1}, slopes[2];
  ebb_var input = ebb_wrt(&x, directions, 1);
  ebb_directionals(2, objective, &x, &input, 1, slopes);
  printf("%g ", slope_at(objective, &x));
  fflush(stdout);
  printf("%g\n", load(argv[1])(objective, &weight));
}
#endif
