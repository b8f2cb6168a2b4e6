// One-sided communication.
//
// Within a derivative it is carried out with messages, whose derivatives are known. The origin
// tells the target what it wants, and the target reads and writes its own memory, in its own order
// and on its own tape. So no adjoint is ever touched by two ranks, and the order in which locks
// were granted reverses by itself. The price is that a passive target only answers from within an
// MPI call.
#ifndef EBB_RUNTIME_MPI_WINDOWS_H
#define EBB_RUNTIME_MPI_WINDOWS_H

namespace ebb::runtime::mpi {

class Channel;

/// Carries out what other ranks have asked of this one's windows. Every wait calls this.
void serveWindows();

/// Whether all ranks of a channel have some window in common. They all get the same answer.
bool sharesWindow(Channel &channel);

/// Stops the program if other ranks can load and store this one's memory.
void refuseSharedWindows();

/// Stops the program if a function returns in the middle of an access.
void checkWindowsAreQuiet();

} // namespace ebb::runtime::mpi

#endif
