// What all collectives share. The program's own call is always made, as it was written. A protocol
// then does the same for the derivatives, on the shadow.
//
// The adjoint of a non-blocking collective begins at its wait and ends at its start. All ranks must
// begin adjoints in one order, but they may wait in any. So a completion also takes over the
// beginning of each earlier collective that is still pending: adjoints then begin in exactly the
// reverse order of the starts.
#ifndef EBB_MPI_RUNTIME_COLLECTIVE_H
#define EBB_MPI_RUNTIME_COLLECTIVE_H

#include "mpi/runtime/session.h"

namespace ebb::runtime::mpi {

/// Lives on the tape when taping, and so is never destroyed. Where a method takes requests, null
/// asks for blocking calls.
class Protocol {
public:
  /// In every forward sweep: says what memory the program's call will read and write.
  virtual void announce() const = 0;

  /// These three run with tangents and when taping: before the program's call, after it has been
  /// made, and after all is complete. `begin` may use two requests.
  virtual void prepare() {}
  virtual void begin(MPI_Request * /*requests*/) {}
  virtual void end() {}

  virtual void beginAdjoint(MPI_Request * /*request*/) {}
  virtual void endAdjoint() {}

protected:
  ~Protocol() = default;
};

class Collective final : public Operation {
public:
  Collective(MPI_Comm comm, bool blocking);

  Shadow &shadow() const { return *channel.shadow; }

  /// Memory that lasts as long as the protocol is needed.
  template <class T> std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return {static_cast<T *>(allocate(count * sizeof(T))), count};
  }
  template <class T, class... Arguments> T &make(Arguments &&...arguments) {
    return *new (array<T>(1).data()) T(std::forward<Arguments>(arguments)...);
  }

  /// Bracket the program's call. The first returns the request for it to fill in, if any.
  MPI_Request *willCall(Protocol &chosen);
  void didCall();

  bool test() override;
  bool mayBeAbandoned() const override { return false; }

  const bool blocking;
  /// It cannot complete before all ranks have called it.
  bool synchronises = false;

private:
  class Adjoint;
  void *allocate(size_t bytes);
  void finish() override;
  void placeAdjoints();

  Channel &channel;
  Protocol *protocol = nullptr;
  Adjoint *adjoint = nullptr;
  MPI_Request companions[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  std::vector<std::unique_ptr<char[]>> storage;
};

/// An entry point's use of a collective.
class CollectiveCall {
public:
  /// The proxy is null for a blocking call.
  CollectiveCall(MPI_Comm comm, MPI_Request *proxy)
      : comm(comm), proxy(proxy), collective(std::make_unique<Collective>(comm, !proxy)) {}

  Collective &operator*() const { return *collective; }
  Collective *operator->() const { return collective.get(); }

  /// Makes the program's call, whose arguments these are up to the communicator.
  template <class Blocking, class Immediate, class... Arguments>
  int run(Protocol &protocol, Blocking blocking, Immediate immediate, Arguments... arguments) {
    launch(collective->willCall(protocol), blocking, immediate, arguments..., comm);
    collective->didCall();
    if (proxy)
      session().requests.hand(std::move(collective), proxy);
    else
      collective->wait();
    return MPI_SUCCESS;
  }

private:
  Guard guard;
  MPI_Comm comm;
  MPI_Request *proxy;
  std::unique_ptr<Collective> collective;
};

} // namespace ebb::runtime::mpi

#endif
