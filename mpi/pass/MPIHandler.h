//===- MPIHandler.h - The handler for MPI ---------------------------------===//
//
// Each function of mpi/runtime/functions.def is swapped for the runtime's function of the same
// signature. A few others are passive, and the rest are refused. A function has up to four symbols:
// MPI_Isend and PMPI_Isend in C, mpi_isend_ and pmpi_isend_ in Fortran.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_MPI_PASS_MPIHANDLER_H
#define EBB_MPI_PASS_MPIHANDLER_H

#include "core/CallHandler.h"

#include <memory>

namespace ebb {

std::unique_ptr<CallHandler> createMPIHandler();

} // namespace ebb

#endif
