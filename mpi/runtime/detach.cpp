// The runtime's part of <ebb/mpi.h>. It stands apart since it needs no MPI library, so that a
// program with serial stubs can use it too.
#include "runtime/api/detached.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/tape/sweep.h"

extern "C" void __ebb_mpi_detach(double *value) {
  if (ebb::runtime::sweep() == ebb::runtime::Sweep::None)
    return ebb::runtime::DetachedNumbers::pin(*value);
  ebb::runtime::noteOverwritten(value, sizeof *value);
}
