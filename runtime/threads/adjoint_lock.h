// Threads that read one real in the primal all add to its adjoint. A loop nest that knows its range
// takes the first of these that it can get (claims.h):
//
//  1. a claim on the range, if it is to be had at once, under which it updates the mirror in place;
//  2. a private buffer, within a budget, which it then adds to the mirror page by page under locks;
//  3. a claim for which it has to wait.
//
// Other updates take a lock one by one. Nothing here is atomic, so that all loops can vectorise.
#ifndef EBB_RUNTIME_SHARED_UPDATES_H
#define EBB_RUNTIME_SHARED_UPDATES_H

#include "runtime/claims.h"
#include "runtime/interface.h"

namespace ebb::runtime {

/// The most memory that one thread takes for private buffers.
inline constexpr intptr_t BufferBudget = 128 << 20;

/// Whether EBB_REPRODUCIBLE=1 asks for the same bits on every run.
bool reproducible();

/// If set, it holds back this thread's updates of shared adjoints until it is the thread's turn.
extern constinit thread_local void (*beforeSharedUpdate)();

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
