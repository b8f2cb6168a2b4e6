/* What the objectives of this folder share. They run on any number of ranks. */
#ifndef EBB_TESTS_MPI_RING_H
#define EBB_TESTS_MPI_RING_H

#include "objectives.h"

#include <mpi.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
enum { MOST_RANKS = 8, MOST_LENGTH = 9001, ROOM = (2 * MOST_RANKS + 2) * MOST_LENGTH };

/* `length` is the size of a typical message: $LENGTH, or 3. */
extern int rank, size, left, right, length;
extern double a[ROOM], b[ROOM], c[ROOM];
void find_ring(void);
#define RING_OBJECTIVE(f, ...) OBJECTIVE(f, .setup = find_ring, __VA_ARGS__)

/* Makes n numbers in [0.1, 1] that depend on x, differently at each call. */
void fill(double *values, int n, const double *x);
/* A function that is not linear in any of n numbers, and weighs each differently at each call. */
double score(const double *values, int n);

/* Calls a collective or its non-blocking twin, as the variable `immediate` says. */
#define EITHER(Blocking, Immediate, ...)                                                           \
  do {                                                                                             \
    MPI_Request request = MPI_REQUEST_NULL;                                                        \
    immediate ? MPI_##Immediate(__VA_ARGS__, &request) : MPI_##Blocking(__VA_ARGS__);              \
    MPI_Wait(&request, MPI_STATUS_IGNORE);                                                         \
  } while (0)

/* Stops the job if MPI does not do what it should. */
#define EXPECT(condition) ((condition) ? (void)0 : expectation_failed(#condition))
void expectation_failed(const char *condition);

#endif
