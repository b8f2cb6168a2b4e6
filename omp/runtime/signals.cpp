// Condition variables, semaphores, POSIX barriers and futexes. A signal gives up its object as if
// it were a lock, and a wait that ends takes it (order.h). So a replay never waits on the object
// itself. A futex needs no edge, since the atomic accesses around it make one.
//
// These are also the means by which a program hands work to a thread that is older than the
// request. That work would have no derivative, so the first run looks for signs of such a partner.
#include "libraries/runtime/effects.h"
#include "omp/runtime/order.h"
#include "omp/runtime/threads.h"
#include "runtime/support/error.h"

#include <cstdarg>
#include <cstring>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unordered_map>

namespace ebb::runtime::omp {
namespace {

[[noreturn]] void failOnOutsider(const char *means) {
  fail(
      "the function uses a %s to meet a thread that it has not started, such as one of a pool that "
      "was made before. The work of that thread would have no derivative. Make the pool within the "
      "function. If no derivative passes, declare the code that meets it with EBB_INACTIVE.",
      means);
}

/// What the request has done with each object that it has not destroyed.
class Meetings : public Extension {
public:
  struct Use {
    const char *means = "";
    unsigned waiting = 0, waits = 0;
    bool signalled = false, amongThreads = false;
  };

  template <class Function> static auto with(const void *object, Function function) {
    auto &self = request().extension<Meetings>();
    std::lock_guard lock(self.mutex);
    return function(self.uses[object]);
  }

  void forwardDone() override {
    for (const auto &[object, use] : uses)
      if (use.signalled && !use.waits && !use.amongThreads && !hasStartedThreads())
        failOnOutsider(use.means);
    uses.clear();
  }

private:
  std::mutex mutex;
  std::unordered_map<const void *, Use> uses;
};

using Use = Meetings::Use;

// These know how glibc counts the threads that wait at an object.
unsigned waitersAt(pthread_cond_t *condition) {
  return std::atomic_ref(condition->__data.__wrefs) >> 3;
}
unsigned waitersAt(sem_t *semaphore) { return std::atomic_ref(semaphore->__align) >> 32; }
unsigned partiesOf(const pthread_barrier_t *barrier) {
  unsigned words[3];
  std::memcpy(words, barrier, sizeof words);
  return words[2];
}

constexpr char Condition[] = "condition variable", Semaphore[] = "semaphore";

template <class Object> int signal(const char *means, int (*function)(Object *), Object *object) {
  noteReleased(object);
  return once([=] {
    Meetings::with(object, [=](Use &use) {
      if (waitersAt(object) > use.waiting)
        failOnOutsider(means);
      use.means = means;
      use.signalled = true;
      use.amongThreads |= context().concurrent;
    });
    return function(object);
  });
}

/// Runs a wait that returns zero if it succeeds. One that `blocks` then has had a signal.
template <class Wait> int await(const char *means, const void *object, bool blocks, Wait wait) {
  Meetings::with(object, [](Use &use) { ++use.waiting, ++use.waits; });
  int error = wait();
  KeepErrno keep;
  Meetings::with(object, [=](Use &use) {
    --use.waiting;
    if (blocks && !error && !(use.signalled && context().concurrent))
      failOnOutsider(means);
  });
  return error;
}

template <class Wait>
int awaitCondition(pthread_cond_t *condition, pthread_mutex_t *mutex, Wait wait) {
  noteReleased(mutex);
  int error = logged([=] { return await(Condition, condition, /*blocks=*/true, wait); });
  noteAcquired(condition);
  noteAcquired(mutex);
  return error;
}

template <class Wait> int awaitSemaphore(sem_t *semaphore, Wait wait) {
  int error = once([=] {
    int value;
    sem_getvalue(semaphore, &value);
    return await(Semaphore, semaphore, /*blocks=*/value == 0, wait);
  });
  if (!error)
    noteAcquired(semaphore);
  return error;
}

template <class Object> int destroy(int (*function)(Object *), Object *object) {
  return logged([=] {
    Meetings::with(object, [](Use &use) { use = {}; });
    return function(object);
  });
}

} // namespace

extern "C" {

int __ebb_pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes) {
  return logged([=] { return pthread_cond_init(condition, attributes); });
}

int __ebb_pthread_cond_destroy(pthread_cond_t *condition) {
  return destroy(pthread_cond_destroy, condition);
}

int __ebb_pthread_cond_signal(pthread_cond_t *condition) {
  return signal(Condition, pthread_cond_signal, condition);
}

int __ebb_pthread_cond_broadcast(pthread_cond_t *condition) {
  return signal(Condition, pthread_cond_broadcast, condition);
}

int __ebb_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  return awaitCondition(condition, mutex, [=] { return pthread_cond_wait(condition, mutex); });
}

int __ebb_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                 const timespec *deadline) {
  return awaitCondition(condition, mutex,
                        [=] { return pthread_cond_timedwait(condition, mutex, deadline); });
}

int __ebb_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                 const timespec *deadline) {
  return awaitCondition(condition, mutex,
                        [=] { return pthread_cond_clockwait(condition, mutex, clock, deadline); });
}

int __ebb_sem_init(sem_t *semaphore, int shared, unsigned value) {
  return once([=] { return sem_init(semaphore, shared, value); });
}

int __ebb_sem_destroy(sem_t *semaphore) { return destroy(sem_destroy, semaphore); }
int __ebb_sem_post(sem_t *semaphore) { return signal(Semaphore, sem_post, semaphore); }

int __ebb_sem_wait(sem_t *semaphore) {
  return awaitSemaphore(semaphore, [=] { return sem_wait(semaphore); });
}

int __ebb_sem_trywait(sem_t *semaphore) {
  return awaitSemaphore(semaphore, [=] { return sem_trywait(semaphore); });
}

int __ebb_sem_timedwait(sem_t *semaphore, const timespec *deadline) {
  return awaitSemaphore(semaphore, [=] { return sem_timedwait(semaphore, deadline); });
}

int __ebb_sem_clockwait(sem_t *semaphore, clockid_t clock, const timespec *deadline) {
  return awaitSemaphore(semaphore, [=] { return sem_clockwait(semaphore, clock, deadline); });
}

int __ebb_pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                               unsigned parties) {
  return logged([=] { return pthread_barrier_init(barrier, attributes, parties); });
}

int __ebb_pthread_barrier_destroy(pthread_barrier_t *barrier) {
  return destroy(pthread_barrier_destroy, barrier);
}

int __ebb_pthread_barrier_wait(pthread_barrier_t *barrier) {
  noteReleased(barrier);
  int role = logged([=] {
    const unsigned parties = partiesOf(barrier);
    const unsigned arrival = Meetings::with(barrier, [](Use &use) { return use.waits++; });
    int result = pthread_barrier_wait(barrier);
    // All parties of this round must have come by now, unless one has destroyed the barrier.
    Meetings::with(barrier, [=](const Use &use) {
      if (use.waits > arrival && use.waits < (arrival / parties + 1) * parties)
        failOnOutsider("barrier");
    });
    return result;
  });
  noteAcquired(barrier);
  return role;
}

/// The handler sends only SYS_futex here.
long __ebb_syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  long words[6];
  for (long &word : words)
    word = va_arg(list, long);
  va_end(list);
  return once([&] {
    long result = syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    const int operation = static_cast<int>(words[1]) & FUTEX_CMD_MASK;
    const bool waits = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    if (!context().concurrent && (waits ? result == 0 : result > 0))
      failOnOutsider("future or a futex");
    return result;
  });
}

/// Plain code may be waiting for a one-time initialisation that the request has done.
void __ebb_wake_once(int *state) {
  KeepErrno keep;
  syscall(SYS_futex, state, FUTEX_WAKE_PRIVATE, INT32_MAX);
}
}

} // namespace ebb::runtime::omp
