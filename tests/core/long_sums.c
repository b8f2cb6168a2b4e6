/* Reductions of long doubles whose derivatives are counted in units of their own. */
#include "objectives.h"

#include <math.h>
#include <mpi.h>

static double logarithm_of_reduced(const double *x, long double size, MPI_Op op) {
  long double weight = size * x[0] * x[1];
  MPI_Allreduce(MPI_IN_PLACE, &weight, 1, MPI_LONG_DOUBLE, op, MPI_COMM_WORLD);
  return logl(weight / size);
}

OBJECTIVE(ordinary_sum) { return logarithm_of_reduced(x, 1e-140L, MPI_SUM); }
OBJECTIVE(extreme_maximum) { return logarithm_of_reduced(x, 1e-900L, MPI_MAX); }
OBJECTIVE(extreme_sum, .by_name = true) { return logarithm_of_reduced(x, 1e-900L, MPI_SUM); }
