// Threads that read one real in the primal all add to its adjoint. A single update takes a page
// lock (range_locks.h), but only while other threads are at work. In the reproducible mode it first
// waits for its thread's turn. Whole loops have cheaper ways: see runtime/shadow/shared_updates.h.
#ifndef EBB_RUNTIME_THREADS_ADJOINT_LOCK_H
#define EBB_RUNTIME_THREADS_ADJOINT_LOCK_H

#include "runtime/abi/interface.h"
#include "runtime/threads/range_locks.h"

namespace ebb::runtime {

/// Whether EBB_REPRODUCIBLE asks for the same bits on every run.
bool reproducible();

/// If set, it holds back this thread's updates of shared adjoints until it is the thread's turn.
extern constinit thread_local void (*beforeSharedUpdate)();

inline void awaitTurn() {
  if (beforeSharedUpdate)
    beforeSharedUpdate();
}

/// Like __ebb_lock_adjoint, for the reals that start in these bytes, which one lock must cover.
void lockAdjoints(const void *primal, size_t bytes);

/// Holds that lock, if other threads are at work.
class AdjointLock {
public:
  explicit AdjointLock(const void *primal, size_t bytes = 1) : primal(primal) {
    lockAdjoints(primal, bytes);
  }
  AdjointLock(const AdjointLock &) = delete;
  ~AdjointLock() { __ebb_unlock_adjoint(primal); }

private:
  const void *primal;
};

} // namespace ebb::runtime

#endif
