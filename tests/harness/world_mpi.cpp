#include "world.h"

#include <mpi.h>

// The harness has a communicator of its own, so that it never disturbs an objective's messages.
static MPI_Comm everyone;

void world::start(int &argc, char **&argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &everyone);
}

void world::stop() {
  MPI_Comm_free(&everyone);
  MPI_Finalize();
}

int world::rank() {
  int rank;
  MPI_Comm_rank(everyone, &rank);
  return rank;
}

double world::sum(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, everyone);
  return value;
}
