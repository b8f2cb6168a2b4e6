// MPI_Comm_idup, within a derivative and outside.
#include "mpi/runtime/attributes.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/session.h"

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

namespace {

class Duplication final : public Operation {
public:
  explicit Duplication(MPI_Comm comm) {
    // The copy gets its twin from the original's, so this makes sure that there is one.
    session().channel(comm);
    check(Shadow::startCopy(comm, &copy, &real));
  }

  MPI_Comm copy = MPI_COMM_NULL;
};

} // namespace

int __ebb_MPI_Comm_idup(MPI_Comm comm, MPI_Comm *place, MPI_Request *request) {
  Guard guard;
  if (sweep() == Sweep::None)
    return Shadow::startCopy(comm, place, request);
  std::unique_ptr<Operation> operation = std::make_unique<Finished>();
  MPI_Comm copy = MPI_COMM_NULL;
  unlessReplaying([&] {
    auto duplication = std::make_unique<Duplication>(comm);
    copy = duplication->copy;
    operation = std::move(duplication);
  });
  logOrReplay(&copy, sizeof copy);
  hold(copy);
  deliver(place, copy);
  session().requests.hand(std::move(operation), request);
  return MPI_SUCCESS;
}
