/* Rank 1 has a source and no destination, which MPICH 4.0 mishandles. The request must stop. */
#include "job.h"

#include <ebb/ebb.h>

static double pass_on(void *x) {
  MPI_Comm link;
  int other = 1 - rank, one = 1;
  MPI_Aint offset = 0;
  MPI_Datatype type = MPI_DOUBLE;
  double received = 0;
  MPI_Dist_graph_create_adjacent(WORLD, rank, &other, MPI_UNWEIGHTED, other, &other, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &link);
  MPI_Neighbor_alltoallw(x, &one, &offset, &type, &received, &one, &offset, &type, link);
  MPI_Comm_free(&link);
  return received;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  double x = 3, dx = 0;
  ebb_gradient(pass_on, &x, (ebb_var[]){ebb_wrt(&x, &dx, 1)}, 1);
  return MPI_Finalize();
}
