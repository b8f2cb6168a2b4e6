// Waiting for another thread: spin for some microseconds, then sleep, so that a team with more
// threads than cores still moves. Waiters and wakers meet at a key, an address that is never read.
// The state behind a condition must be sequentially consistent, or guarded by a mutex.
#ifndef EBB_OMP_RUNTIME_WAIT_H
#define EBB_OMP_RUNTIME_WAIT_H

#include "runtime/support/error.h"

#include <atomic>
#include <cstdint>

namespace ebb::runtime::omp {

/// What the threads that wait at some keys sleep on.
class alignas(64) Bell {
public:
  static Bell &at(const void *key);

  template <class Condition> void sleepUntil(Condition &holds) {
    Sleeper sleeper(*this);
    for (uint32_t heard = rings; !holds(); heard = rings) {
      Attempt::followFailure();
      sleep(heard);
    }
  }

  void ring();
  static void ringAll();

private:
  struct Sleeper {
    explicit Sleeper(Bell &bell) : bell(bell) { ++bell.sleepers; }
    Sleeper(const Sleeper &) = delete;
    ~Sleeper() { --bell.sleepers; }
    Bell &bell;
  };

  void sleep(uint32_t heard);

  std::atomic<uint32_t> rings, sleepers;
};

/// Few if OMP_WAIT_POLICY is passive, which is how programs say that cores are scarce.
int spinsBeforeSleep();

/// Returns as soon as the condition has held once. Fails if another thread of the request has.
template <class Condition> void waitUntil(const void *key, Condition holds) {
  for (int spins = spinsBeforeSleep(); spins > 0; --spins) {
    if (holds())
      return;
    __builtin_ia32_pause();
  }
  Bell::at(key).sleepUntil(holds);
}

/// Must follow each change that can make a condition at this key hold.
inline void wake(const void *key) { Bell::at(key).ring(); }

} // namespace ebb::runtime::omp

#endif
