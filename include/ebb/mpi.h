/* Under MPI a request gives the derivative of the sum of all ranks' return values, by each rank's
 * own variables. These two helpers are for the places where a program means something else. */
#ifndef EBB_MPI_H
#define EBB_MPI_H

#include <ebb/ebb.h>
#include <limits.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Not for direct use: makes a number a constant. */
void __ebb_mpi_detach(double *value);

#ifdef __cplusplus
}
#endif

/* For a cost that all ranks of comm hold, as after MPI_Allreduce: `return ebb_count_once(cost,
 * comm)`. Each rank gets the cost back, but only the first one's has a derivative. */
static inline double ebb_count_once(double cost, MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  if (rank != 0)
    __ebb_mpi_detach(&cost);
  return cost;
}

/* For an input of which all ranks of comm hold a copy: call this after ebb_gradient. It replaces
 * each rank's share of the derivatives by the sum of the shares. */
static inline void ebb_sum_shares(ebb_var input, MPI_Comm comm) {
  MPI_Datatype type = input.element_size == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE;
  for (size_t done = 0; done < input.count; done += INT_MAX) {
    size_t left = input.count - done;
    MPI_Allreduce(MPI_IN_PLACE, (char *)input.derivatives + done * input.element_size,
                  left < INT_MAX ? (int)left : INT_MAX, type, MPI_SUM, comm);
  }
}

#endif
