#include "mpi/runtime/collective.h"

#include "runtime/support/error.h"
#include "runtime/tape/fresh_pages.h"

namespace ebb::runtime::mpi {

class Collective::Adjoint final : public Action {
public:
  Adjoint(Protocol &protocol, bool blocking) : protocol(protocol), blocking(blocking) {}

  void begin() {
    Guard guard;
    protocol.beginAdjoint(blocking ? nullptr : &request);
  }

  void reverse() override {
    Guard guard;
    if (blocking)
      begin();
    else
      session().wait(request);
    protocol.endAdjoint();
  }

private:
  Protocol &protocol;
  bool blocking;
  MPI_Request request = MPI_REQUEST_NULL;
};

[[noreturn]] static void failToCarryCollective() {
  fail("a non-blocking collective is pending across the boundary of a step of a marked loop. Start "
       "it and wait for it in the same step, or both before the loop.");
}

Collective::Collective(MPI_Comm comm, bool blocking)
    : blocking(blocking), channel(session().channel(comm)) {
  if (!channel.collectives.empty() && channel.collectives.front()->started.run != started.run)
    failToCarryCollective();
  if (replaying() && shadow().orphaned)
    failAsFreed("a communicator");
  if (blocking)
    channel.awaitDuplications();
  Scope &scope = *session().scope;
  // A rank cannot serve its windows while it is blocked in the library.
  if (blocking && sharesWindow(channel))
    scope.meet(channel);
  scope.count(channel);
  ++session().pendingCollectives;
}

void *Collective::allocate(size_t bytes) {
  if (sweep() == Sweep::Taping)
    return allocateOnTape(bytes);
  return storage.emplace_back(new char[bytes]).get();
}

MPI_Request *Collective::willCall(Protocol &chosen) {
  chosen.announce();
  if (carriesTangents() || sweep() == Sweep::Taping) {
    protocol = &chosen;
    protocol->prepare();
  }
  return blocking ? nullptr : &real;
}

void Collective::didCall() {
  if (blocking)
    channel.awaitGreeting(synchronises);
  if (protocol)
    protocol->begin(blocking ? nullptr : companions);
  if (sweep() != Sweep::Taping)
    return;
  if (blocking)
    placeAdjoints();
  else
    channel.collectives.push_back(this);
  adjoint = &record<Adjoint>(*protocol, blocking);
  fetchPagesInStep();
}

/// Begins here, in the reverse sweep, this collective's adjoint and then those of the earlier ones.
void Collective::placeAdjoints() {
  std::deque<Collective *> &waiting = channel.collectives;
  auto last = std::ranges::find(waiting, this);
  if (last != waiting.end())
    ++last;
  else if (!blocking)
    return;
  for (Collective *earlier : std::ranges::subrange(waiting.begin(), last))
    onReverse([adjoint = earlier->adjoint] { adjoint->begin(); });
  waiting.erase(waiting.begin(), last);
}

bool Collective::test() {
  return Operation::test() && mpi::test(companions[0]) && mpi::test(companions[1]) &&
         channel.isGreeted();
}

void Collective::finish() {
  if (started.run != session().scope->moment.run)
    failToCarryCollective();
  if (!blocking) {
    // Another rank may have done its part and then left MPI alone for long.
    channel.awaitGreeting(/*allHaveCalled=*/false);
    for (MPI_Request &companion : companions)
      session().wait(companion);
    if (adjoint)
      placeAdjoints();
  }
  if (protocol)
    protocol->end();
  --session().pendingCollectives;
  for (const auto &memory : sharedMemories())
    memory->afterCollective(channel, blocking);
}

} // namespace ebb::runtime::mpi
