// The helpers of <ebb/mpi.h> and <ebb/check.h> for the module `ebb`, whose handles are integers.
#include "ebb/check.h"
#include "ebb/mpi.h"

extern "C" void __ebb_fortran_sum_shares(const ebb_var *input, MPI_Fint comm) {
  ebb_sum_shares(*input, MPI_Comm_f2c(comm));
}

extern "C" int __ebb_fortran_check_ranks(double (*f)(void *), void *context, const ebb_var *vars,
                                         size_t count, MPI_Fint comm) {
  return ebb_check_ranks(f, context, vars, count, MPI_Comm_f2c(comm));
}
