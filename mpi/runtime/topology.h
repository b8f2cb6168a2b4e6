// Copies of a communicator that the program cannot notice. MPI_Comm_dup would run the callbacks of
// its attributes, and would pass on hints that ebb's messages do not keep to.
#ifndef EBB_MPI_RUNTIME_TOPOLOGY_H
#define EBB_MPI_RUNTIME_TOPOLOGY_H

#include <mpi.h>
#include <vector>

namespace ebb::runtime::mpi {

/// The ranks that this one receives from and sends to in a neighbourhood collective, in order.
struct Neighbours {
  explicit Neighbours(MPI_Comm comm);
  std::vector<int> sources, destinations;
};

/// The same ranks with no topology. Collective.
MPI_Comm copyRanks(MPI_Comm comm);

struct Twins {
  /// Collective.
  static Twins of(MPI_Comm comm);
  /// Does nothing after MPI_Finalize.
  void free() const;

  /// The same ranks with the same topology.
  MPI_Comm comm = MPI_COMM_NULL;
  /// The same with its edges turned round. Null where each edge runs both ways.
  MPI_Comm turned = MPI_COMM_NULL;
};

} // namespace ebb::runtime::mpi

#endif
