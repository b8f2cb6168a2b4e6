// Declares the runtime's stand-in for each function of the table, with the type that MPI gives the
// original, so that the compiler checks the definitions against mpi.h.
#ifndef EBB_MPI_RUNTIME_INTERFACE_H
#define EBB_MPI_RUNTIME_INTERFACE_H

#include <mpi.h>

extern "C" {
#define EBB_PROTOCOL(Name, ...) decltype(MPI_##Name) __ebb_MPI_##Name;
#include "mpi/runtime/functions.def"
}

#endif
