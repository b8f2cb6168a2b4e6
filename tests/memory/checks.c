/* The main() of a program of checks. */
#include "checks.h"

#include <math.h>
#include <stdio.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static const char *names[100];
static bool (*checks[100])(void);
static int count;

void add_check(const char *name, bool (*check)(void)) {
  names[count] = name;
  checks[count++] = check;
}

static double input(int i) { return 0.5 + i % 9 / 8.0; }

void start_inputs(double *x, double *dx) {
  for (int i = 0; i < SIZE; ++i)
    x[i] = input(i), dx[i] = 0;
}

bool is_power(const double *dx, double factor, int exponent) {
  for (int i = 0; i < SIZE; ++i) {
    double wanted = factor * pow(input(i), exponent);
    if (!(fabs(dx[i] - wanted) <= 1e-12 * fabs(wanted)))
      return printf("derivative %d is %.16g, not %.16g\n", i, dx[i], wanted), false;
  }
  return true;
}

bool taped_at_most(size_t bytes) {
  if (ebb_bytes_taped() > bytes)
    printf("the tape has %zu bytes, and should have at most %zu\n", ebb_bytes_taped(), bytes);
  return ebb_bytes_taped() <= bytes;
}

int main(void) {
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
#endif
  int wrong = 0;
  for (int i = 0; i < count; ++i) {
    bool passed = checks[i]();
    printf("%-6s %s\n", passed ? "ok" : "WRONG", names[i]);
    fflush(stdout);
    wrong += !passed;
  }
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return wrong || !count;
}
