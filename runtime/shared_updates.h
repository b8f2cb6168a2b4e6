// Threads that read one real in the primal all add to its adjoint. Each page of the mirror has a
// lock. A loop nest that knows its range sums into a private buffer and adds that page by page.
// Other updates take the lock one by one. Locks, not atomics, let the buffer be added with vector
// instructions.
#ifndef EBB_RUNTIME_SHARED_UPDATES_H
#define EBB_RUNTIME_SHARED_UPDATES_H

#include "runtime/interface.h"

namespace ebb::runtime {

/// One lock covers an aligned stretch of this many bytes of primal memory.
inline constexpr intptr_t LockedBytes = 4096;

/// Whether EBB_REPRODUCIBLE=1 asks for the same bits on every run.
bool reproducible();

/// If set, it holds back this thread's updates of shared adjoints until it is the thread's turn.
extern constinit thread_local void (*beforeSharedUpdate)();

/// Holds the lock for the adjoints at a primal address, if other threads are at work.
class AdjointLock {
public:
  explicit AdjointLock(const void *primal) : primal(primal) { __ebb_lock_adjoint(primal); }
  AdjointLock(const AdjointLock &) = delete;
  ~AdjointLock() { __ebb_unlock_adjoint(primal); }

private:
  const void *primal;
};

} // namespace ebb::runtime

#endif
