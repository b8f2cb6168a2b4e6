// The reproducible mode. Threads add to a shared adjoint in whatever order they arrive, and sums
// round differently in each. So in this mode a baton goes round the threads of the reverse sweep,
// and only its holder may update a shared adjoint or let another thread go on. It moves only when
// its holder has to wait or has finished, which does not depend on timing.
//
// Until a thread needs the baton it runs freely, so loops that sum into private buffers stay
// parallel.
#ifndef EBB_RUNTIME_OMP_RELAY_H
#define EBB_RUNTIME_OMP_RELAY_H

#include "omp/runtime/wait.h"

#include <vector>

namespace ebb::runtime::omp {

/// The place of one share in the baton's round.
class Seat {
public:
  /// This thread's. Null unless it is reversing a share in the reproducible mode.
  static constinit thread_local Seat *own;

  /// Makes a seat, or none, this thread's.
  static void sit(Seat *seat);

  void awaitBaton() {
    waitUntil(holder, [this] { return *holder == this; });
  }

  /// Gives up the baton whenever it comes while the condition does not hold.
  template <class Condition> void waitPolitely(Condition holds) {
    while (true) {
      waitUntil(holder, [&] { return holds() || *holder == this; });
      if (holds())
        return;
      passBaton();
    }
  }

  void wakeOthers() { wake(holder); }

private:
  friend class Relay;
  void passBaton();

  std::atomic<Seat *> *holder = nullptr;
  Seat *previous = this, *next = this;
};

/// The seats of one team. Those of a nested team join the round behind the thread that forked it,
/// whose seat serves its first share.
class Relay {
public:
  /// Does nothing, like the rest, outside the reproducible mode.
  explicit Relay(size_t size);
  Relay(const Relay &) = delete;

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
    Seat::own->awaitBaton();
  if (change())
    Seat::own ? Seat::own->wakeOthers() : wake(key);
}

} // namespace ebb::runtime::omp

#endif
