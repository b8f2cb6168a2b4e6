/* The tape of the last rank outgrows its limit while the others wait for it. */
#include "objectives.h"

#include <math.h>
#include <mpi.h>

OBJECTIVE(unequal_work) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int step = 0; step < (rank + 1 == ranks ? 20000 : 1); ++step) {
#pragma omp parallel for
    for (int i = 0; i < INPUTS; ++i)
      x[i] = 1 + sin(x[i]) / 2;
  }
  MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x[0];
}
