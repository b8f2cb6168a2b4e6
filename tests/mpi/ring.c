#include "ring.h"

#include <stdio.h>

int rank, size, left, right, length;
double a[ROOM], b[ROOM], c[ROOM];
static unsigned calls;

void find_ring(void) {
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  length = getenv("LENGTH") ? atoi(getenv("LENGTH")) : 3;
  calls = 0;
}

/* ebb inlines no function that is built for another processor, which saves most of the link. */
#define APART __attribute__((noinline, target("sse3")))

APART void fill(double *values, int n, const double *x) {
  unsigned salt = ++calls;
  for (int i = 0; i < n; ++i)
    values[i] = 0.4 * x[(i + salt) % INPUTS] * x[(i / INPUTS + 3 * salt + 1) % INPUTS];
}

APART double score(const double *values, int n) {
  unsigned salt = ++calls;
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum +=
        (1 + (5 * i + 3 * rank + salt) % 11) * values[i] * values[i] / (1 + values[i] * values[i]);
  return sum / (n + 1);
}

void expectation_failed(const char *condition) {
  fprintf(stderr, "rank %d: not true: %s\n", rank, condition);
  MPI_Abort(WORLD, 1);
}
