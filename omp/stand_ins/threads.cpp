// The threads of C++ and of C11, in terms of POSIX threads.
#include <climits>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <thread>
#include <threads.h>
#include <unistd.h>

extern "C" void __ebb_wake_once(int *state) noexcept;

namespace {

void *runState(void *state) {
  std::thread::_State_ptr(static_cast<std::thread::_State *>(state))->_M_run();
  return nullptr;
}

/// Returns false if the deadline has passed.
bool awaitFutex(unsigned *word, unsigned value, int clock, bool timed, timespec deadline) {
  return !(timed && deadline.tv_sec < 0) &&
         (syscall(SYS_futex, word, FUTEX_WAIT_BITSET | clock, value, timed ? &deadline : nullptr,
                  nullptr, FUTEX_BITSET_MATCH_ANY) != -1 ||
          errno != ETIMEDOUT);
}

struct Start {
  thrd_start_t routine;
  void *argument;
};

void *runStart(void *given) {
  Start start = *static_cast<Start *>(given);
  std::free(given);
  return reinterpret_cast<void *>(static_cast<intptr_t>(start.routine(start.argument)));
}

int statusOf(int error) {
  return !error               ? thrd_success
         : error == EBUSY     ? thrd_busy
         : error == ETIMEDOUT ? thrd_timedout
                              : thrd_error;
}

// In glibc these are the same objects.
pthread_mutex_t *posix(mtx_t *mutex) { return reinterpret_cast<pthread_mutex_t *>(mutex); }
pthread_cond_t *posix(cnd_t *condition) { return reinterpret_cast<pthread_cond_t *>(condition); }

} // namespace

void std::thread::_M_start_thread(_State_ptr state, void (*)()) {
  pthread_create(&_M_id._M_thread, nullptr, runState, state.release());
}

void std::thread::join() {
  if (!joinable())
    __throw_system_error(EINVAL);
  pthread_join(_M_id._M_thread, nullptr);
  _M_id = id();
}

void std::thread::detach() {
  if (!joinable())
    __throw_system_error(EINVAL);
  pthread_detach(_M_id._M_thread);
  _M_id = id();
}

std::condition_variable::condition_variable() noexcept = default;
std::condition_variable::~condition_variable() noexcept = default;
void std::condition_variable::wait(unique_lock<mutex> &lock) { _M_cond.wait(*lock.mutex()); }
void std::condition_variable::notify_one() noexcept { _M_cond.notify_one(); }
void std::condition_variable::notify_all() noexcept { _M_cond.notify_all(); }

bool std::__atomic_futex_unsigned_base::_M_futex_wait_until(unsigned *word, unsigned value,
                                                            bool timed, chrono::seconds s,
                                                            chrono::nanoseconds ns) {
  return awaitFutex(word, value, FUTEX_CLOCK_REALTIME, timed, {s.count(), ns.count()});
}

bool std::__atomic_futex_unsigned_base::_M_futex_wait_until_steady(unsigned *word, unsigned value,
                                                                   bool timed, chrono::seconds s,
                                                                   chrono::nanoseconds ns) {
  return awaitFutex(word, value, 0, timed, {s.count(), ns.count()});
}

void std::__atomic_futex_unsigned_base::_M_futex_notify_all(unsigned *word) {
  syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/// The atomic accesses order the initialisation before all that relies on it.
int pthread_once(pthread_once_t *flag, void (*initialise)()) {
  enum : int { Fresh, UnderWay, Done }; // as glibc marks it
  std::atomic_ref state(*flag);
  for (int seen = state; seen != Fresh || !state.compare_exchange_strong(seen, UnderWay);
       seen = state) {
    if (seen == Done)
      return 0;
    usleep(1);
  }
  // An exception leaves the flag as it was.
  struct Outcome {
    ~Outcome() {
      std::atomic_ref(*flag).store(state);
      __ebb_wake_once(flag);
    }
    int *flag, state;
  } outcome{flag, Fresh};
  initialise();
  outcome.state = Done;
  return 0;
}

void call_once(once_flag *flag, void (*initialise)()) { pthread_once(&flag->__data, initialise); }

int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
  auto *start = static_cast<Start *>(std::malloc(sizeof(Start)));
  if (!start)
    return thrd_nomem;
  *start = {routine, argument};
  return statusOf(pthread_create(thread, nullptr, runStart, start));
}

int thrd_join(thrd_t thread, int *status) {
  void *result = nullptr;
  int error = pthread_join(thread, &result);
  if (status)
    *status = static_cast<int>(reinterpret_cast<intptr_t>(result));
  return statusOf(error);
}

int thrd_detach(thrd_t thread) { return statusOf(pthread_detach(thread)); }
thrd_t thrd_current() { return pthread_self(); }
void thrd_yield() { sched_yield(); }
int mtx_lock(mtx_t *mutex) { return statusOf(pthread_mutex_lock(posix(mutex))); }
int mtx_trylock(mtx_t *mutex) { return statusOf(pthread_mutex_trylock(posix(mutex))); }
int mtx_unlock(mtx_t *mutex) { return statusOf(pthread_mutex_unlock(posix(mutex))); }
int cnd_init(cnd_t *condition) { return statusOf(pthread_cond_init(posix(condition), nullptr)); }
void cnd_destroy(cnd_t *condition) { pthread_cond_destroy(posix(condition)); }
int cnd_signal(cnd_t *condition) { return statusOf(pthread_cond_signal(posix(condition))); }
int cnd_broadcast(cnd_t *condition) { return statusOf(pthread_cond_broadcast(posix(condition))); }

int cnd_wait(cnd_t *condition, mtx_t *mutex) {
  return statusOf(pthread_cond_wait(posix(condition), posix(mutex)));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const timespec *deadline) {
  return statusOf(pthread_cond_timedwait(posix(condition), posix(mutex), deadline));
}
