#include "runtime/support/unwinding.h"

#include "runtime/support/error.h"

#include <cxxabi.h>
#include <unwind.h>

using ebb::runtime::Attempt;

extern "C" decltype(__ebb_personality) __gxx_personality_v0;

int __ebb_personality(int version, int actions, uint64_t kind, void *exception, void *frame) {
  if (!Attempt::isUnwinding())
    return __gxx_personality_v0(version, actions, kind, exception, frame);
  if (actions & _UA_CLEANUP_PHASE)
    Attempt::awaitOtherThreads();
  return _URC_CONTINUE_UNWIND;
}

static auto *guardAt(int64_t *guard) { return reinterpret_cast<__cxxabiv1::__guard *>(guard); }

int __ebb_cxa_guard_acquire(int64_t *guard) {
  const int mustInitialise = __cxxabiv1::__cxa_guard_acquire(guardAt(guard));
  if (mustInitialise)
    Attempt::commit();
  return mustInitialise;
}

void __ebb_cxa_guard_release(int64_t *guard) {
  __cxxabiv1::__cxa_guard_release(guardAt(guard));
  Attempt::fulfil();
}

void __ebb_cxa_guard_abort(int64_t *guard) {
  __cxxabiv1::__cxa_guard_abort(guardAt(guard));
  Attempt::fulfil();
}
