// The order in which the threads of one outermost region took locks and touched atomics.
//
// Each address has a gate, which it may share with others. Threads pass through a gate one at a
// time, and each follows the one before (events.h). In a checkpointed step the replay log keeps the
// tickets, and a replay passes in the same order. That alone gives mutual exclusion, so a replay
// never touches the program's locks, which may have been destroyed since.
//
// Nothing here needs libomp: serial programs use mutexes and atomics too.
#ifndef EBB_OMP_RUNTIME_ORDER_H
#define EBB_OMP_RUNTIME_ORDER_H

#include "runtime/replay/replay.h"
#include "runtime/support/error.h"

#include <atomic>
#include <cstdint>

namespace ebb::runtime::omp {

class Gate;

class Order {
public:
  Order();
  Order(const Order &) = delete;
  ~Order();

  /// That of the region which this thread works for. Null while it is alone.
  static constinit thread_local Order *current;

  /// Differs between all orders of the process.
  uint64_t identity() const { return serial; }

  /// Waits until this thread alone is in the address's gate.
  Gate &enter(const void *address);

private:
  Gate *getOrCreateGates();

  uint64_t serial;
  std::atomic<Gate *> gates = nullptr;
};

/// Bracket an access that must look atomic, derivative included. Sections do not nest.
void enterSection(const void *address);
void leaveSection();

/// Come just after taking a lock, and just before giving it up.
void noteAcquired(const void *lock);
void noteReleased(const void *lock);

template <class Take> void acquire(const void *lock, Take take) {
  if (!replaying())
    take();
  Attempt::commit();
  noteAcquired(lock);
}

/// For an attempt that may fail. Returns what `take` does, which `succeeded` interprets.
template <class Take, class Test> int tryAcquire(const void *lock, Take take, Test succeeded) {
  int result = logged(take);
  if (succeeded(result)) {
    Attempt::commit();
    noteAcquired(lock);
  }
  return result;
}

template <class GiveUp> void release(const void *lock, GiveUp giveUp) {
  noteReleased(lock);
  if (!replaying())
    giveUp();
  Attempt::fulfil();
}

} // namespace ebb::runtime::omp

#endif
