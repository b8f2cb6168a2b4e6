/* Loads two plugins apart, and then makes the first one global. Prints the second one's power(2)
 * and its slope. With a third argument, only a request has called the second one by then. */
#include "slope.h"

#include <dlfcn.h>
#include <stdio.h>

static double (*power)(double);

static double objective(void *x) { return power(*(double *)x); }

int main(int argc, char **argv) {
  dlopen(argv[1], RTLD_LAZY);
  power = (double (*)(double))dlsym(dlopen(argv[2], RTLD_LAZY), "power");
  if (argc > 3)
    slope_at(objective, &(double){2});
  else
    power(2);
  dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL);
  printf("%g ", power(2));
  fflush(stdout);
  printf("%g\n", slope_at(objective, &(double){2}));
}
