/* What the programs with a main() of their own share. */
#ifndef EBB_TESTS_MPI_JOB_H
#define EBB_TESTS_MPI_JOB_H

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
static int rank, size;

static inline void expect(double found, double wanted) {
  if (fabs(found - wanted) <= 1e-14 * fabs(wanted))
    return;
  fprintf(stderr, "rank %d: found %.17g, wanted %.17g\n", rank, found, wanted);
  MPI_Abort(WORLD, 2);
}

/* Heads the statement that makes the mistake which the variable `name` asks for. */
#define ON(scenario) if (strcmp(name, #scenario) == 0)

#endif
