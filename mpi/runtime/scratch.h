// Memory in which the runtime computes with the program's numbers. It has a mirror, and lasts as
// long as the request. Snapshots and recordings leave it out.
#ifndef EBB_RUNTIME_MPI_SCRATCH_H
#define EBB_RUNTIME_MPI_SCRATCH_H

#include <cstddef>

namespace ebb::runtime::mpi {

/// Its adjoints must be zero again where the reverse sweep gets back to `take`.
struct Scratch {
  char *data = nullptr;
  size_t size = 0;

  static Scratch take(size_t bytes);
  void release();
};

} // namespace ebb::runtime::mpi

#endif
