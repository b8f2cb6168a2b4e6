// The runtime's part of <ebb/mpi.h>. It stands apart since it needs no MPI library, so that a
// program with serial stubs can use it too.
#include "runtime/derivatives.h"

extern "C" void __ebb_mpi_detach(double *value) {
  ebb::runtime::noteOverwritten(value, sizeof *value);
}
