// The memory of MPI_Win_allocate_shared, for which each rank has a mirror of its own.
//
// Between two *meetings* of its ranks, a number is either only read, or belongs to one rank. At a
// meeting all get the same derivative D. At the next, each says what it has made of D, and the new
// derivative is D plus all the changes. That is the writer's tangent, and in the reverse sweep the
// sum of the readers' adjoints, or what the writer has left. So nobody needs to know who wrote.
//
// The meetings are the window's fences, and the blocking collectives that include all its ranks.
// Any other call that could order two of them stops the job.
#ifndef EBB_MPI_RUNTIME_SHARED_MEMORY_H
#define EBB_MPI_RUNTIME_SHARED_MEMORY_H

#include "mpi/runtime/scope.h"

namespace ebb::runtime::mpi {

class SharedMemory : public std::enable_shared_from_this<SharedMemory> {
public:
  /// The communicator is the window's own, or null if ebb has none for it.
  SharedMemory(MPI_Win handle, int ranks, MPI_Comm comm);

  /// Stops the job if the request has a variable here, since its ranks need not meet as it begins.
  void checkVariables() const;
  /// Come with each message, and after each collective.
  void checkMessage(Channel &channel, int peer);
  void afterCollective(Channel &channel, bool blocking);
  void meet();

  [[noreturn]] static void failToOrder(const char *means);

  const MPI_Win handle;
  /// The parts of all ranks, at this rank's addresses.
  std::vector<Range> segments;

private:
  /// The numbers that the window's ranks have in a communicator, as far as they are in it.
  const std::vector<int> &membersIn(Channel &channel);

  MPI_Comm comm;
  int ranks;
};

} // namespace ebb::runtime::mpi

#endif
