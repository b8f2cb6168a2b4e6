// What the MPI protocols keep for the length of a request.
#ifndef EBB_MPI_RUNTIME_SESSION_H
#define EBB_MPI_RUNTIME_SESSION_H

#include "mpi/runtime/holds.h"
#include "mpi/runtime/layout.h"
#include "mpi/runtime/requests.h"
#include "mpi/runtime/scope.h"
#include "mpi/runtime/shared_memory.h"
#include "runtime/tape/sweep.h"

#include <functional>
#include <set>

namespace ebb::runtime::mpi {

/// The process's windows, as the other protocols need them. windows.cpp builds on the session, and
/// provides this when the program makes its first window.
class Windows {
public:
  static inline constinit Windows *all = nullptr;

  /// Carries out what other ranks have asked of this one.
  virtual void serve() = 0;
  /// Whether all ranks of a channel have some window in common. They all get the same answer.
  virtual bool span(Channel &channel) = 0;
  /// Stops the program if a function returns in the middle of an access.
  virtual void checkQuiet() = 0;

  /// Those whose memory several ranks load and store, in the order of their making.
  std::vector<std::shared_ptr<SharedMemory>> shared;

protected:
  ~Windows() = default;
};

/// Every wait calls this.
inline void serveWindows() {
  if (Windows::all)
    Windows::all->serve();
}

inline std::span<const std::shared_ptr<SharedMemory>> sharedMemories() {
  return Windows::all ? Windows::all->shared : std::span<const std::shared_ptr<SharedMemory>>();
}

inline bool sharesWindow(Channel &channel) { return Windows::all && Windows::all->span(channel); }

class Session : public Extension {
public:
  ~Session() override;
  void forwardDone() override;
  void replayBegins() override;
  void reverseBegins() override;
  void reverseDone() override;
  void abandoned() override;

  Channel &channel(MPI_Comm comm);
  /// `count` elements at an address.
  Region region(const void *buffer, size_t count, MPI_Datatype type);
  const Layout &layout(MPI_Datatype type);
  const Layout &keep(Layout layout) { return *layouts.insert(std::move(layout)).first; }

  /// Frees one of the program's objects: now, unless a replay or a pending operation could need it.
  void dispose(std::function<int()> free);
  void disposeAtEnd(std::function<int()> free);
  bool mustKeepObjects() const;

  /// Polls until `done`. Calls `suspect` once if that takes very long, and `check` now and then.
  template <class Done, class Suspect = void (*)(), class Check = void (*)()>
  void await(Done done, Suspect suspect = [] {}, Check check = [] {}) {
    for (Pause pause; !done();) {
      serveWindows();
      if (!pause())
        continue;
      scope->checkNobodyIsLeftBehind();
      check();
      if (pause.becameSuspect())
        suspect();
    }
  }
  void wait(MPI_Request &request, MPI_Status *status = MPI_STATUS_IGNORE) {
    await([&] { return test(request, status); });
  }

  /// The innermost scope.
  Scope *scope = &whole;
  uint64_t lastRun = 1;
  bool sawLoop = false;
  /// Until the function returns or a step is replayed, all that is sent stands in the totals.
  bool inFirstRun = true;
  std::atomic<size_t> unwatchedSteps = 0;
  size_t pendingCollectives = 0;
  /// Whether other ranks may reach into this one's windows just now.
  bool serving = true;
  Outbox outbox;
  Requests requests;
  Holds holds;
  std::set<std::pair<Shadow *, int>> greetedBy;
  /// By communicator, rank and tag, over all scopes. Replays do not count.
  Table<Scope::Totals, Shadow *, int, int> totals;

private:
  struct KnownType {
    const Layout *layout = nullptr;
    /// Only in a recording.
    std::shared_ptr<const std::atomic<bool>> ended;
  };

  void learnType(KnownType &known, MPI_Datatype type);
  void resume();
  void checkCallInLoopOrTeam() const;
  Channel &openChannel(MPI_Comm comm);

  const size_t callsCutShortBefore = Guard::cutShort;
  Scope whole;
  std::map<Shadow *, Channel> channels;
  std::set<Layout> layouts;
  /// These two are emptied whenever a handle may come to mean something else.
  Table<Channel *, MPI_Comm> channelByHandle;
  Table<KnownType, MPI_Datatype> layoutByHandle;
  std::vector<std::function<int()>> disposals;
  /// What this rank did for others after its own function had returned.
  Recording epilogue;
};

inline Session &session() { return request().extension<Session>(); }

/// Keeps an object for the replays of the call under way, if those can come after the request.
inline void hold(Handle object) {
  if (context().replayLog && request().recorded) [[unlikely]] {
    Guard guard;
    session().holds.add(object);
  }
}

/// The end of one of the program's objects, within a request or outside. Returns MPI's code.
template <class T, class Free> int retire(T *place, std::type_identity_t<T> null, Free free) {
  Guard guard;
  auto whenIdle = [handle = *place, free] {
    Guard guard;
    return Holds::freeWhenIdle(handle, [=] { return free(handle); });
  };
  int code = MPI_SUCCESS;
  if (sweep() == Sweep::None)
    code = whenIdle();
  else
    session().dispose(whenIdle);
  if (code == MPI_SUCCESS)
    deliver(place, null);
  return code;
}

/// Memory in which the runtime computes with the program's numbers. It has a mirror, and lasts as
/// long as the request. Snapshots and recordings leave it out. Its adjoints must be zero again
/// where the reverse sweep gets back to `take`.
struct Scratch {
  char *data = nullptr;
  size_t size = 0;

  static Scratch take(size_t bytes);
  void release();
};

/// Keeps this rank from serving its windows, where that could not be recorded or must not nest.
class NotServing {
public:
  NotServing() : before(std::exchange(session().serving, false)) {}
  NotServing(const NotServing &) = delete;
  ~NotServing() { session().serving = before; }

private:
  bool before;
};

constexpr int NothingYet = INT32_MIN;

/// Polls once, or until there is an answer. A replay gets the first run's answer.
template <class Poll> int decide(bool block, Poll poll) {
  int answer = NothingYet;
  serveWindows();
  if (!replaying())
    session().await([&] { return (answer = poll()) != NothingYet || !block; });
  return loggedValue(answer);
}

template <class Condition> bool decideWhether(bool block, Condition condition) {
  return decide(block, [&] { return condition() ? 0 : NothingYet; }) == 0;
}

} // namespace ebb::runtime::mpi

#endif
