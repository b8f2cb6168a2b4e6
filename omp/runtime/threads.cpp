// A POSIX thread is a task with a timeline of its own. The reverse of joining it starts a thread
// that reverses that timeline, and the reverse of creating it joins that one. In between, events.h
// keeps the timelines in order.
//
// The *founder* is the thread that starts another while it is alone. From then until all have been
// joined, it counts as one of several, and they share an Order as the threads of a region do.
//
// Each creation and each join passes one gate, which orders them in the reverse sweep and in a
// replay. The stacks are the request's own, and change hands within that gate. So the lives of an
// address never overlap, and neither frames nor thread-local variables become part of a snapshot.
#include "omp/runtime/threads.h"

#include "omp/runtime/order.h"
#include "runtime/replay/heap.h"
#include "runtime/requests/callback.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/support/stacks.h"
#include "runtime/threads/adjoint_lock.h"
#include "runtime/threads/own_threads.h"

#include <algorithm>
#include <cxxabi.h>
#include <list>
#include <optional>
#include <pthread.h>
#include <sys/mman.h>

namespace ebb::runtime::omp {
namespace {

using Routine = void *(void *);
using Destructor = void(void *);

class Attributes {
public:
  Attributes() { pthread_attr_init(&attributes); }
  Attributes(const Attributes &) = delete;
  ~Attributes() { pthread_attr_destroy(&attributes); }

  pthread_attr_t *get() { return &attributes; }

  pthread_t start(Routine *routine, void *argument) {
    pthread_t thread;
    if (int error = pthread_create(&thread, &attributes, routine, argument))
      fail("cannot start a thread (%s). Start fewer, or raise `ulimit -u`.", std::strerror(error));
    return thread;
  }

private:
  pthread_attr_t attributes;
};

/// What ebb takes from the program's attributes.
struct Options {
  size_t stackBytes;
  int detachState;

  static Options of(const pthread_attr_t *given) {
    Attributes defaults;
    Options options{};
    pthread_attr_getstacksize(given ? given : defaults.get(), &options.stackBytes);
    pthread_attr_getdetachstate(given ? given : defaults.get(), &options.detachState);
    options.stackBytes = (options.stackBytes + Page - 1) & -Page;
    return options;
  }
};

/// What a thread has taped. It lives on the tape.
class Timeline {
public:
  explicit Timeline(size_t stackBytes) : stackBytes(stackBytes) {}

  void beginReverse() {
    Attempt::commit();
    shared = context();
    Attributes attributes;
    pthread_attr_setstacksize(attributes.get(), stackBytes);
    reverser = attributes.start(
        [](void *self) -> void * {
          ContextScope scope(static_cast<Timeline *>(self)->shared);
          static_cast<Timeline *>(self)->recording.reverse();
          return nullptr;
        },
        this);
  }
  void endReverse() const { pthread_join(reverser, nullptr); }

  Recording recording;

private:
  size_t stackBytes;
  Context shared;
  pthread_t reverser = 0;
};

struct Thread {
  static inline constinit thread_local Thread *current;

  static void *enter(void *self) {
    current = static_cast<Thread *>(self);
    ContextScope scope(current->own);
    ensureMirrored(startOf(current->stack), current->stack.size());
    Order::current = current->order;
    Recording unused;
    (current->timeline ? current->timeline->recording : unused).capture([] { current->run(); });
    return nullptr;
  }

  void run() {
    // The thread-local variables lie above the frames, where those of an earlier thread did.
    const Range locals = {reinterpret_cast<intptr_t>(__builtin_frame_address(0)), stack.end};
    if (carriesTangents())
      clearDerivatives(startOf(locals), locals.size());
    result = call(routine, argument);
    while (!destructors.empty()) {
      auto [destructor, object] = destructors.back();
      destructors.pop_back();
      call(destructor, object);
    }
    noteFreed(startOf(locals), locals.size());
  }

  Routine *routine;
  void *argument;
  bool detached;
  Range stack;
  Context own = context();
  Order *order = Order::current;
  Timeline *timeline = nullptr;
  /// The program knows a thread by the handle that it had in the first run.
  pthread_t handle = 0, actual = 0;
  void *result = nullptr;
  std::vector<std::pair<Destructor *, void *>> destructors = {};
};

class StackPool {
public:
  StackPool() = default;
  StackPool(const StackPool &) = delete;
  ~StackPool() {
    for (Range stack : idle) {
      removeStackSegment(stack);
      munmap(startOf(stack) - Guard, Guard + stack.size());
    }
  }

  Range take(size_t bytes) {
    auto found = std::ranges::find(idle, static_cast<intptr_t>(bytes), &Range::size);
    if (found == idle.end())
      return map(bytes);
    Range stack = *found;
    idle.erase(found);
    return stack;
  }
  void put(Range stack) { idle.push_back(stack); }

private:
  static constexpr size_t Guard = 16 * Page;

  static Range map(size_t bytes) {
    auto reserve = [=] {
      void *pages = mmap(nullptr, Guard + bytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
      return pages == MAP_FAILED ? nullptr : pages;
    };
    auto *pages = static_cast<char *>(allocateMirrored(
        Guard + bytes, reserve, [=](void *rejected) { munmap(rejected, Guard + bytes); }));
    if (!pages || mprotect(pages + Guard, bytes, PROT_READ | PROT_WRITE) != 0)
      fail("no memory for the stack of a thread. Start fewer, or raise `ulimit -v`.");
    addStackSegment(rangeOf(pages + Guard, bytes));
    return rangeOf(pages + Guard, bytes);
  }

  std::vector<Range> idle;
};

/// Makes this thread one of several, or alone again, from here on. The reverse sweep undoes it.
void setConcurrent(bool concurrent) {
  auto set = [](bool value) {
    __ebb_close_touch_log();
    currentContext.concurrent = value;
  };
  set(concurrent);
  if (sweep() == Sweep::Taping)
    onReverse([=] { set(!concurrent); });
}

class Threads : public Extension {
public:
  static Threads &ofRequest() { return request().extension<Threads>(); }

  pthread_t create(Routine *routine, void *argument, Options options) {
    if (regionDepth)
      fail("a thread is started within an OpenMP parallel region. Start it outside the region, or "
           "make it an OpenMP task.");
    if (!Order::current)
      found();
    Passage passage(this);
    Thread &thread = living.emplace_back(Thread{.routine = routine,
                                                .argument = argument,
                                                .detached = options.detachState != 0,
                                                .stack = stacks.take(options.stackBytes)});
    thread.own.replayLog = forkReplayLog();
    if (sweep() == Sweep::Taping) {
      thread.timeline = new (allocateOnTape(sizeof(Timeline))) Timeline(options.stackBytes);
      onReverse([timeline = thread.timeline] { timeline->endReverse(); });
    }
    Attributes attributes;
    pthread_attr_setstack(attributes.get(), startOf(thread.stack), thread.stack.size());
    thread.actual = attributes.start(Thread::enter, &thread);
    return thread.handle = loggedValue(thread.actual);
  }

  void *join(pthread_t handle) {
    Thread &thread = find(handle, "joins", [](Thread &) {});
    pthread_join(thread.actual, nullptr);
    void *result = thread.result;
    if (retire(thread) && ThreadScope::close && !regionDepth)
      disband();
    return result;
  }

  void detach(pthread_t handle) {
    find(handle, "detaches", [](Thread &thread) { thread.detached = true; });
  }

  bool started = false;

private:
  struct Passage {
    explicit Passage(const Threads *gate) { enterSection(gate); }
    Passage(const Passage &) = delete;
    ~Passage() { leaveSection(); }
  };

  void found() {
    if (reproducible() && sweep() == Sweep::Taping)
      fail("the function starts threads of its own, whose order EBB_REPRODUCIBLE cannot fix. Run "
           "without it, or use OpenMP.");
    started = true;
    Attempt::commit();
    Order::current = &order.emplace();
    ThreadScope::close = [](const char *what) { ofRequest().close(what); };
    setConcurrent(true);
  }

  void disband() {
    setConcurrent(false);
    Order::current = nullptr;
    order.reset();
    releaseDeferredFrees();
  }

  template <class Change> Thread &find(pthread_t handle, const char *verb, Change change) {
    Passage passage(this);
    auto thread = std::ranges::find(living, handle, &Thread::handle);
    if (thread == living.end())
      fail("the function %s a thread that it has not started, whose work has no derivative. Start "
           "the thread within the function, or deal with it outside.",
           verb);
    change(*thread);
    return *thread;
  }

  /// Follows the end of a thread. Returns whether it was the last.
  bool retire(Thread &thread) {
    Passage passage(this);
    if (thread.timeline)
      onReverse([timeline = thread.timeline] { timeline->beginReverse(); });
    stacks.put(thread.stack);
    living.remove_if([&](const Thread &each) { return &each == &thread; });
    return living.empty();
  }

  /// Null if no thread is left.
  Thread *nextDetached(const char *what) {
    Passage passage(this);
    auto thread = std::ranges::find(living, true, &Thread::detached);
    if (thread == living.end() && !living.empty())
      fail("%s ends before it has joined a thread that it started. Join the thread there. A pool "
           "must be made and destroyed within it.",
           what);
    return thread == living.end() ? nullptr : &*thread;
  }

  void close(const char *what) {
    constexpr int Patience = 20;
    if (order) {
      while (Thread *thread = nextDetached(what)) {
        const timespec deadline = {time(nullptr) + Patience, 0};
        if (pthread_timedjoin_np(thread->actual, nullptr, &deadline) != 0)
          fail("%s has ended, and a thread that it detached still runs after %d seconds. Make the "
               "thread end with it.",
               what, Patience);
        retire(*thread);
      }
      disband();
    }
    // A reverse function asks on entry whether its updates may be shared, and not again.
    if (sweep() == Sweep::Taping)
      onReverse([] { __ebb_thread.concurrent = true; });
  }

  std::optional<Order> order;
  /// In the order of their creation. The gate guards both.
  std::list<Thread> living;
  StackPool stacks;
};

template <class T> void deliver(T *target, T value) {
  willWrite(target, sizeof value);
  *target = value;
  noteOverwritten(target, sizeof value);
}

} // namespace

bool hasStartedThreads() { return Threads::ofRequest().started; }

extern "C" {

int __ebb_pthread_create(pthread_t *handle, const pthread_attr_t *attributes, Routine *routine,
                         void *argument) {
  Options options = logged([=] { return Options::of(attributes); });
  deliver(handle, Threads::ofRequest().create(routine, argument, options));
  return 0;
}

int __ebb_pthread_join(pthread_t handle, void **result) {
  void *returned = Threads::ofRequest().join(handle);
  if (result)
    deliver(result, returned);
  return 0;
}

int __ebb_pthread_detach(pthread_t handle) {
  Threads::ofRequest().detach(handle);
  return 0;
}

/// The destructor of a thread-local object runs within the request if its thread ends there.
int __ebb_thread_atexit(Destructor *destructor, void *object, void *library) {
  if (!Thread::current)
    return replaying() ? 0 : __cxxabiv1::__cxa_thread_atexit(destructor, object, library);
  Thread::current->destructors.emplace_back(destructor, object);
  return 0;
}
}

} // namespace ebb::runtime::omp
