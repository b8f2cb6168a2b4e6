// Reduction operators, applied on one rank with their derivatives.
#ifndef EBB_RUNTIME_MPI_OPERATORS_H
#define EBB_RUNTIME_MPI_OPERATORS_H

#include "runtime/mpi/layout.h"

namespace ebb::runtime::mpi {

bool isPredefined(MPI_Op op);
/// MIN, MAX, MINLOC and MAXLOC: 1 if the least wins, -1 if the greatest. Otherwise 0.
int selectionSign(MPI_Op op);

/// Notes the function of one of the program's operators. A Fortran function takes a Fortran handle.
void rememberOperator(MPI_Op op, MPI_User_function *function, bool fortran);
void forgetOperator(MPI_Op op);

/// MPI_Reduce_local in the current sweep.
void combine(const void *in, void *inOut, int count, MPI_Datatype type, MPI_Op op);

/// Copies one region to another of the same length, without or with the derivatives.
void copyValues(const Region &to, const Region &from);
void copyAll(const Region &to, const Region &from);

/// Memory that has a mirror and lasts as long as the request, as snapshots need. Its adjoints must
/// be zero again where the reverse sweep gets back to `take`.
struct Scratch {
  char *data = nullptr;
  size_t size = 0;

  static Scratch take(size_t bytes);
  void release();
};

} // namespace ebb::runtime::mpi

#endif
