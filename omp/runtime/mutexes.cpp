// POSIX locks, on which std::mutex and its kin are built.
#include "omp/runtime/order.h"

#include <pthread.h>

using namespace ebb::runtime::omp;

template <class Lock, class... Deadline>
static int take(int (*function)(Lock *, Deadline...), Lock *lock, Deadline... deadline) {
  return tryAcquire(
      const_cast<std::remove_volatile_t<Lock> *>(lock), [&] { return function(lock, deadline...); },
      [](int error) { return error == 0; });
}

template <class Lock> static int giveUp(int (*function)(Lock *), Lock *lock) {
  int error = 0;
  release(const_cast<std::remove_volatile_t<Lock> *>(lock), [&] { error = function(lock); });
  return error;
}

#define EBB_TWIN(how, name, Lock)                                                                  \
  extern "C" int __ebb_pthread_##name(Lock *lock) { return how(pthread_##name, lock); }

EBB_TWIN(take, mutex_lock, pthread_mutex_t)
EBB_TWIN(take, mutex_trylock, pthread_mutex_t)
EBB_TWIN(giveUp, mutex_unlock, pthread_mutex_t)
EBB_TWIN(take, rwlock_rdlock, pthread_rwlock_t)
EBB_TWIN(take, rwlock_wrlock, pthread_rwlock_t)
EBB_TWIN(take, rwlock_tryrdlock, pthread_rwlock_t)
EBB_TWIN(take, rwlock_trywrlock, pthread_rwlock_t)
EBB_TWIN(giveUp, rwlock_unlock, pthread_rwlock_t)
EBB_TWIN(take, spin_lock, pthread_spinlock_t)
EBB_TWIN(take, spin_trylock, pthread_spinlock_t)
EBB_TWIN(giveUp, spin_unlock, pthread_spinlock_t)

#define EBB_TIMED_TWINS(kind, name)                                                                \
  extern "C" int __ebb_pthread_##kind##_timed##name(pthread_##kind##_t *lock,                      \
                                                    const timespec *until) {                       \
    return take(pthread_##kind##_timed##name, lock, until);                                        \
  }                                                                                                \
  extern "C" int __ebb_pthread_##kind##_clock##name(pthread_##kind##_t *lock, clockid_t clock,     \
                                                    const timespec *until) {                       \
    return take(pthread_##kind##_clock##name, lock, clock, until);                                 \
  }

EBB_TIMED_TWINS(mutex, lock)
EBB_TIMED_TWINS(rwlock, rdlock)
EBB_TIMED_TWINS(rwlock, wrlock)
