#include "runtime/threads/adjoint_lock.h"

#include "runtime/support/settings.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {

constinit thread_local void (*beforeSharedUpdate)();

bool reproducible() {
  static const bool asked = Settings::fromEnvironment().reproducible;
  return asked;
}

void lockAdjoints(const void *primal, size_t bytes) {
  if (!context().concurrent)
    return;
  awaitTurn();
  lockPage(rangeOf(primal, bytes));
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_lock_adjoint(const void *primal) { lockAdjoints(primal, 1); }

void __ebb_unlock_adjoint(const void *primal) {
  if (context().concurrent)
    unlockPage(reinterpret_cast<intptr_t>(primal));
}
