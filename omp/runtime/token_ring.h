// The token ring of the reproducible mode. Threads add to a shared adjoint in whatever order they
// arrive, and sums round differently in each. So in this mode a token goes round the threads of the
// reverse sweep, and only its holder may update a shared adjoint or let another thread go on. It
// moves only when its holder has to wait or has finished, which does not depend on timing.
//
// Until a thread needs the token it runs freely, so loops that sum into private buffers stay
// parallel.
#ifndef EBB_OMP_RUNTIME_TOKEN_RING_H
#define EBB_OMP_RUNTIME_TOKEN_RING_H

#include "omp/runtime/wait.h"

#include <vector>

namespace ebb::runtime::omp {

/// The place of one share in the token's round.
class Seat {
public:
  /// This thread's. Null unless it is reversing a share in the reproducible mode.
  static constinit thread_local Seat *own;

  /// Makes a seat, or none, this thread's.
  static void sit(Seat *seat);

  void awaitToken() {
    waitUntil(holder, [this] { return *holder == this; });
  }

  /// Gives up the token whenever it comes while the condition does not hold.
  template <class Condition> void waitPolitely(Condition holds) {
    while (true) {
      waitUntil(holder, [&] { return holds() || *holder == this; });
      if (holds())
        return;
      passToken();
    }
  }

  void wakeOthers() { wake(holder); }

private:
  friend class TokenRing;
  void passToken();

  std::atomic<Seat *> *holder = nullptr;
  Seat *previous = this, *next = this;
};

/// The seats of one team. Those of a nested team join the round behind the thread that forked it,
/// whose seat serves its first share.
class TokenRing {
public:
  /// Does nothing, like the rest, outside the reproducible mode.
  explicit TokenRing(size_t size);
  TokenRing(const TokenRing &) = delete;

  /// Bracket the reverse of a share.
  void join(size_t number);
  void leave(size_t number);

private:
  Seat *outer = Seat::own;
  std::vector<Seat> seats;
  std::atomic<Seat *> holder = nullptr;
  std::atomic<size_t> left = 0;
};

/// Waiting and waking in the reverse sweep. `change` is what may make a condition at the key hold,
/// and returns whether it did.
template <class Condition> void waitInReverse(const void *key, Condition holds) {
  Seat::own ? Seat::own->waitPolitely(holds) : waitUntil(key, holds);
}

template <class Change> void signalInReverse(const void *key, Change change) {
  if (Seat::own)
    Seat::own->awaitToken();
  if (change())
    Seat::own ? Seat::own->wakeOthers() : wake(key);
}

} // namespace ebb::runtime::omp

#endif
