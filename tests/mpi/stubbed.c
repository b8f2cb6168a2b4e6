/* A program that links no MPI library. */
#include "objectives.h"
#include "stubs.h"

static void restart(void) {
  MPI_Finalize();
  MPI_Init(0, 0);
}

OBJECTIVE(with_stubs, .setup = restart) {
  MPI_Comm comm;
  double mine = x[0] * x[1], total;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, comm);
  total *= x[comm];
  MPI_Comm_free(&comm);
  return total * x[comm];
}
