// Reduction operators, applied on one rank with their derivatives.
#ifndef EBB_RUNTIME_MPI_OPERATORS_H
#define EBB_RUNTIME_MPI_OPERATORS_H

#include "mpi/runtime/library.h"

namespace ebb::runtime::mpi {

bool isPredefined(MPI_Op op);
/// MIN, MAX, MINLOC and MAXLOC: 1 if the least wins, -1 if the greatest. Otherwise 0.
int selectionSign(MPI_Op op);

/// Makes an operator with a function like MPI_Op_create, and notes what it calls. A Fortran
/// function takes a Fortran handle.
int createOperator(MPI_User_function *function, int commutes, MPI_Op *op, bool fortran,
                   int (*create)(MPI_User_function *, int, MPI_Op *));

/// MPI_Reduce_local in the current sweep.
void combine(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op);

} // namespace ebb::runtime::mpi

#endif
