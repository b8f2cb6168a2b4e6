// Which ranks can be counted on to do ebb's share of a collective call.
//
// A job may run several programs, of which some were built without ebb. MPI has no way to ask a
// rank about itself that such a program would not see, so the answer comes from the launcher.
#ifndef EBB_MPI_RUNTIME_JOB_H
#define EBB_MPI_RUNTIME_JOB_H

#include <atomic>
#include <mpi.h>

/// The plugin makes this a constructor of each program in which a request may communicate.
extern "C" void __ebb_mpi_expect_requests();

namespace ebb::runtime::mpi {

/// Whether that constructor has run.
inline constinit std::atomic<bool> requestsMayTalk = false;

/// Whether all ranks of a communicator run this program, and its requests may communicate. Each of
/// those ranks gets the same answer, and none is asked.
bool allExpectRequests(MPI_Comm comm);

} // namespace ebb::runtime::mpi

#endif
