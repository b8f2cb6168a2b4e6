// POSIX locks, on which std::mutex and its kin are built.
#include "omp/runtime/order.h"

#include <pthread.h>

using namespace ebb::runtime::omp;

template <class Lock> static int take(int (*function)(Lock *), Lock *lock) {
  return tryAcquire(
      const_cast<std::remove_volatile_t<Lock> *>(lock), [&] { return function(lock); },
      [](int error) { return error == 0; });
}

template <class Lock> static int giveUp(int (*function)(Lock *), Lock *lock) {
  int error = 0;
  release(const_cast<std::remove_volatile_t<Lock> *>(lock), [&] { error = function(lock); });
  return error;
}

extern "C" {

int __ebb_pthread_mutex_lock(pthread_mutex_t *lock) { return take(pthread_mutex_lock, lock); }
int __ebb_pthread_mutex_trylock(pthread_mutex_t *lock) { return take(pthread_mutex_trylock, lock); }
int __ebb_pthread_mutex_unlock(pthread_mutex_t *lock) { return giveUp(pthread_mutex_unlock, lock); }

int __ebb_pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
  return take(pthread_rwlock_rdlock, lock);
}
int __ebb_pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
  return take(pthread_rwlock_wrlock, lock);
}
int __ebb_pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) {
  return take(pthread_rwlock_tryrdlock, lock);
}
int __ebb_pthread_rwlock_trywrlock(pthread_rwlock_t *lock) {
  return take(pthread_rwlock_trywrlock, lock);
}
int __ebb_pthread_rwlock_unlock(pthread_rwlock_t *lock) {
  return giveUp(pthread_rwlock_unlock, lock);
}

int __ebb_pthread_spin_lock(pthread_spinlock_t *lock) { return take(pthread_spin_lock, lock); }
int __ebb_pthread_spin_trylock(pthread_spinlock_t *lock) {
  return take(pthread_spin_trylock, lock);
}
int __ebb_pthread_spin_unlock(pthread_spinlock_t *lock) {
  return giveUp(pthread_spin_unlock, lock);
}
}
