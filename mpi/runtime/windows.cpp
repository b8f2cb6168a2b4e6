// The process's windows, and the entry points of one-sided communication.
//
// Within a derivative it is carried out with messages, whose derivatives are known. The origin
// tells the target what it wants, and the target reads and writes its own memory, in its own order
// and on its own tape. So no adjoint is ever touched by two ranks, and the order in which locks
// were granted reverses by itself. The price is that a passive target only answers from within an
// MPI call.
//
// Windows are made and freed outside derivatives too. An epoch that was opened outside is also
// closed in the library.
#include "mpi/runtime/attributes.h"
#include "mpi/runtime/interface.h"
#include "mpi/runtime/job.h"
#include "mpi/runtime/session.h"
#include "mpi/runtime/window.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"

namespace ebb::runtime::mpi {
namespace {

struct Registry final : Windows {
  Registry() { all = this; }

  void serve() override {
    if (windows.empty() || sweep() == Sweep::Reverse || !session().serving)
      return;
    NotServing notServing;
    for (auto &[handle, window] : windows)
      window->serve();
  }

  bool span(Channel &channel) override {
    auto &[known, shares] = channel.inWindow;
    if (known == generation || channel.shadow->inter)
      return shares;
    known = generation;
    shares = std::ranges::any_of(windows, [&](const auto &entry) {
      return !std::ranges::count(
          ranksOf(channel.shadow->comm, /*remote=*/false, entry.second->comm), MPI_UNDEFINED);
    });
    return shares;
  }

  void checkQuiet() override {
    for (auto &[handle, window] : windows)
      if (!window->isQuiet())
        fail(
            "a one-sided access or its epoch is still open as the differentiated function returns. "
            "Close it within the function.");
  }

  std::map<MPI_Win, std::unique_ptr<Window>> windows;
  std::set<MPI_Win> allocated;
  uint64_t generation = 0;
};

Registry &registry() { return lasting<Registry>(); }

Window &windowOf(MPI_Win handle) {
  hold(handle);
  auto found = registry().windows.find(handle);
  if (found == registry().windows.end())
    fail("a one-sided call uses a window that ebb did not see all ranks make. Compile the file "
         "that makes it with ebb, or make it within the function.");
  return *found->second;
}

/// Null unless several ranks share the window's memory.
SharedMemory *sharedMemoryOf(MPI_Win handle) {
  auto found = std::ranges::find(registry().shared, handle, &SharedMemory::handle);
  return found == registry().shared.end() ? nullptr : found->get();
}

void forgetSharedMemory(MPI_Win handle) {
  std::erase_if(registry().shared, [=](const auto &memory) { return memory->handle == handle; });
}

void refuseIfAnyIsShared(const char *means) {
  if (Guard guard; !registry().shared.empty())
    SharedMemory::failToOrder(means);
}

struct Made {
  MPI_Win handle = MPI_WIN_NULL;
  void *base = nullptr;
  int code = MPI_SUCCESS;
};

/// Makes a window with `create`, unless this step has done so before.
template <class Create>
Made makeWindow(size_t bytes, int unit, MPI_Comm comm, MPI_Win *handle, Create create) {
  Made made;
  if (!replaying() && (made.code = create(made)) == MPI_SUCCESS &&
      (sweep() != Sweep::None || allExpectRequests(comm))) {
    auto window = std::make_unique<Window>(comm, made.base, bytes, unit);
    Guard guard;
    registry().windows[made.handle] = std::move(window);
    ++registry().generation;
    hold(made.handle);
  }
  logOrReplay(&made, sizeof made);
  deliver(handle, made.handle);
  return made;
}

int allocateWindow(decltype(MPI_Win_allocate) allocate, MPI_Aint bytes, int unit, MPI_Info info,
                   MPI_Comm comm, void *base, MPI_Win *handle) {
  Made made = makeWindow(bytes, unit, comm, handle, [&](Made &result) {
    return allocate(bytes, unit, info, comm, &result.base, &result.handle);
  });
  deliver(static_cast<void **>(base), made.base);
  Guard guard;
  registry().allocated.insert(made.handle);
  if (sweep() != Sweep::None)
    ensureMirrored(made.base, bytes);
  if (carriesTangents())
    clearDerivatives(made.base, bytes);
  return made.code;
}

int freeWindow(MPI_Win handle) {
  {
    Guard guard;
    Holds::noteGone(handle);
    registry().windows.erase(handle);
    forgetSharedMemory(handle);
    registry().allocated.erase(handle);
    ++registry().generation;
  }
  Unguard unguard;
  return MPI_Win_free(&handle);
}

Transfer data(const void *buffer, int count, MPI_Datatype type) {
  return {const_cast<void *>(buffer), count, type, MPI_PROC_NULL, 0, MPI_COMM_NULL};
}

/// An access with a request is complete on return.
int access(MPI_Win handle, Access what, MPI_Request *request = nullptr) {
  Guard guard;
  if (what.op == MPI_NO_OP)
    what.given.reset();
  windowOf(handle).access(what);
  if (request) {
    windowOf(handle).flush(what.target, /*unlock=*/false);
    session().requests.hand(std::make_unique<Finished>(), request);
  }
  return MPI_SUCCESS;
}

template <class Function> int withWindow(MPI_Win handle, Function function) {
  Guard guard;
  function(windowOf(handle));
  return MPI_SUCCESS;
}

int flush(MPI_Win handle, int target) {
  return withWindow(handle, [&](Window &window) {
    window.flush(target, /*unlock=*/false);
    serveWindows();
  });
}

} // namespace
} // namespace ebb::runtime::mpi

using namespace ebb::runtime;
using namespace ebb::runtime::mpi;

int __ebb_MPI_Win_create(void *base, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
                         MPI_Win *handle) {
  auto create = [&](Made &made) {
    return MPI_Win_create(made.base = base, bytes, unit, info, comm, &made.handle);
  };
  int code = makeWindow(bytes, unit, comm, handle, create).code;
  if (Guard guard; code == MPI_SUCCESS && replaying())
    windowOf(*handle).base = static_cast<char *>(base);
  noteKept(Handle(base).bits);
  return code;
}

int __ebb_MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *handle) {
  auto create = [&](Made &made) { return MPI_Win_create_dynamic(info, comm, &made.handle); };
  return makeWindow(SIZE_MAX, 1, comm, handle, create).code;
}

int __ebb_MPI_Win_allocate(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void *base,
                           MPI_Win *handle) {
  return allocateWindow(MPI_Win_allocate, bytes, unit, info, comm, base, handle);
}

int __ebb_MPI_Win_allocate_shared(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
                                  void *base, MPI_Win *handle) {
  int code = allocateWindow(MPI_Win_allocate_shared, bytes, unit, info, comm, base, handle);
  Guard guard;
  const int ranks = code == MPI_SUCCESS && !replaying() ? ask<int>(MPI_Comm_size, comm) : 0;
  if (ranks < 2)
    return code;
  auto window = registry().windows.find(*handle);
  const auto &memory = registry().shared.emplace_back(std::make_shared<SharedMemory>(
      *handle, ranks, window == registry().windows.end() ? MPI_COMM_NULL : window->second->comm));
  if (sweep() == Sweep::None)
    return code;
  for (Range segment : memory->segments) {
    ensureMirrored(startOf(segment), segment.size());
    if (carriesTangents())
      clearDerivatives(startOf(segment), segment.size());
  }
  memory->meet();
  return code;
}

int __ebb_MPI_Win_free(MPI_Win *place) {
  MPI_Win handle = *place;
  deliver<MPI_Win>(place, MPI_WIN_NULL);
  if (sweep() == Sweep::None)
    return freeWindow(handle);
  unlessReplaying([&] { deleteAttributes(Owner::Win, Handle(handle).bits); });
  return withWindow(handle, [&](Window &window) {
    // Freeing blocks, so either all ranks put it off or none.
    Session &state = session();
    bool later = state.scope->meet(state.channel(window.comm), state.mustKeepObjects());
    if (SharedMemory *memory = sharedMemoryOf(handle)) {
      for (Range segment : memory->segments)
        noteOverwritten(startOf(segment), segment.size());
      forgetSharedMemory(handle);
    } else if (registry().allocated.contains(handle)) {
      noteOverwritten(window.base, window.bytes);
    }
    auto free = [handle] { return freeWindow(handle); };
    later ? state.disposeAtEnd(free) : state.dispose(free);
  });
}

int __ebb_MPI_Rput(const void *out, int outCount, MPI_Datatype outType, int target, MPI_Aint at,
                   int count, MPI_Datatype type, MPI_Win window, MPI_Request *request) {
  return __ebb_MPI_Raccumulate(out, outCount, outType, target, at, count, type, MPI_REPLACE, window,
                               request);
}

int __ebb_MPI_Rget(void *in, int inCount, MPI_Datatype inType, int target, MPI_Aint at, int count,
                   MPI_Datatype type, MPI_Win window, MPI_Request *request) {
  return access(window, {target, at, count, type, MPI_NO_OP, {}, data(in, inCount, inType)},
                request);
}

int __ebb_MPI_Raccumulate(const void *out, int outCount, MPI_Datatype outType, int target,
                          MPI_Aint at, int count, MPI_Datatype type, MPI_Op op, MPI_Win window,
                          MPI_Request *request) {
  return access(window, {target, at, count, type, op, data(out, outCount, outType), {}}, request);
}

int __ebb_MPI_Rget_accumulate(const void *out, int outCount, MPI_Datatype outType, void *in,
                              int inCount, MPI_Datatype inType, int target, MPI_Aint at, int count,
                              MPI_Datatype type, MPI_Op op, MPI_Win window, MPI_Request *request) {
  return access(
      window,
      {target, at, count, type, op, data(out, outCount, outType), data(in, inCount, inType)},
      request);
}

int __ebb_MPI_Fetch_and_op(const void *out, void *in, MPI_Datatype type, int target, MPI_Aint at,
                           MPI_Op op, MPI_Win window) {
  return __ebb_MPI_Get_accumulate(out, 1, type, in, 1, type, target, at, 1, type, op, window);
}

int __ebb_MPI_Compare_and_swap(const void *out, const void *expected, void *in, MPI_Datatype type,
                               int target, MPI_Aint at, MPI_Win window) {
  return access(
      window, {target, at, 1, type, MPI_REPLACE, data(out, 1, type), data(in, 1, type), expected});
}

int __ebb_MPI_Win_fence(int assertions, MPI_Win handle) {
  withWindow(handle, [=](Window &window) {
    window.fence();
    for (const auto &memory : sharedMemories())
      memory->afterCollective(session().channel(window.comm), /*blocking=*/true);
  });
  return replaying() ? MPI_SUCCESS : MPI_Win_fence(assertions, handle);
}

int __ebb_MPI_Win_post(MPI_Group group, int, MPI_Win handle) {
  refuseIfAnyIsShared("MPI_Win_post");
  return withWindow(handle, [&](Window &window) { window.post(group); });
}

int __ebb_MPI_Win_start(MPI_Group group, int, MPI_Win handle) {
  return withWindow(handle, [&](Window &window) { window.start(group); });
}

int __ebb_MPI_Win_complete(MPI_Win handle) {
  return withWindow(handle, [](Window &window) { window.complete(); });
}

int __ebb_MPI_Win_wait(MPI_Win handle) {
  return withWindow(handle,
                    [](Window &window) { session().await([&] { return !window.isExposed(); }); });
}

int __ebb_MPI_Win_test(MPI_Win handle, int *flag) {
  Guard guard;
  bool done = decideWhether(/*block=*/false, [&] { return !windowOf(handle).isExposed(); });
  deliver<int>(flag, done);
  return done ? __ebb_MPI_Win_wait(handle) : MPI_SUCCESS;
}

int __ebb_MPI_Win_lock(int kind, int target, int, MPI_Win handle) {
  if (kind != MPI_LOCK_SHARED)
    refuseIfAnyIsShared("an exclusive lock");
  return withWindow(handle, [&](Window &window) {
    window.lock(target, kind == MPI_LOCK_SHARED ? Window::Shared : Window::Exclusive);
  });
}

int __ebb_MPI_Win_lock_all(int, MPI_Win handle) {
  return withWindow(handle, [](Window &window) { window.lockAll(); });
}

int __ebb_MPI_Win_unlock(int target, MPI_Win handle) {
  Guard guard;
  bool ours = windowOf(handle).flush(target, /*unlock=*/true);
  return ours ? MPI_SUCCESS : MPI_Win_unlock(target, handle);
}

int __ebb_MPI_Win_unlock_all(MPI_Win handle) {
  Guard guard;
  bool ours = windowOf(handle).flush(Window::AllRanks, /*unlock=*/true);
  return ours ? MPI_SUCCESS : MPI_Win_unlock_all(handle);
}

int __ebb_MPI_Win_flush(int target, MPI_Win handle) { return flush(handle, target); }
int __ebb_MPI_Win_flush_local(int target, MPI_Win handle) { return flush(handle, target); }
int __ebb_MPI_Win_flush_all(MPI_Win handle) { return flush(handle, Window::AllRanks); }
int __ebb_MPI_Win_flush_local_all(MPI_Win handle) { return flush(handle, Window::AllRanks); }

int __ebb_MPI_Win_sync(MPI_Win handle) {
  return withWindow(handle, [](Window &) { serveWindows(); });
}
