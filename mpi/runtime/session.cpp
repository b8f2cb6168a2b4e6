#include "mpi/runtime/session.h"

#include "mpi/runtime/job.h"
#include "runtime/replay/peers.h"
#include "runtime/support/error.h"
#include "runtime/threads/adjoint_lock.h"

#include <numeric>
#include <ranges>

namespace ebb::runtime::mpi {
namespace {

/// Each run of a step is a scope's moment of its own.
class Loop final : public LoopPeers {
public:
  void stepBegins(uint64_t step, bool firstRun) override {
    Guard guard;
    Session &state = session();
    scope.isOfFixedPoint |= context().undoLog != nullptr;
    scope.beginStep(*state.scope, step, firstRun, ++state.lastRun);
    state.scope = &scope;
    state.inFirstRun &= firstRun;
    state.requests.beginStep(carried, step, firstRun);
  }

  void stepEnds(uint64_t, bool firstRun) override {
    Guard guard;
    NotServing notServing;
    session().requests.endStep(firstRun);
    session().scope = scope.outer;
    scope.endStep();
  }

  void firstRunEnded(uint64_t) override {
    Guard guard;
    NotServing notServing;
    scope.settle(/*ofLoop=*/true);
  }

  void takeMaxima(std::span<uint64_t> numbers) override {
    Guard guard;
    NotServing notServing;
    scope.takeMaxima(numbers);
  }

private:
  Scope scope;
  CarriedReceives carried;
};

/// A loop that several threads run has no one step, and so must not communicate.
class UnwatchedLoop final : public LoopPeers {
  void stepBegins(uint64_t, bool) override { ++session().unwatchedSteps; }
  void stepEnds(uint64_t, bool) override { --session().unwatchedSteps; }
};

class Ranks final : public Network {
public:
  std::unique_ptr<LoopPeers> watchLoop() override {
    if (context().concurrent)
      return std::make_unique<UnwatchedLoop>();
    Guard guard;
    session().sawLoop = true;
    return std::make_unique<Loop>();
  }

  int rank() override { return isRunning() ? ask<int>(MPI_Comm_rank, MPI_COMM_WORLD) : 0; }
  bool isAlone() override { return !isRunning() || ask<int>(MPI_Comm_size, MPI_COMM_WORLD) == 1; }

  std::vector<uint64_t> gather(std::span<const uint64_t> own) override {
    if (isAlone())
      return Network::gather(own);
    const int count = static_cast<int>(own.size()), ranks = ask<int>(MPI_Comm_size, MPI_COMM_WORLD);
    std::vector<int> counts(ranks), starts(ranks + 1);
    MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    std::vector<uint64_t> all(starts.back());
    MPI_Allgatherv(own.data(), count, MPI_UINT64_T, all.data(), counts.data(), starts.data(),
                   MPI_UINT64_T, MPI_COMM_WORLD);
    return all;
  }

  bool agreeToFail() override {
    Guard guard;
    return isAlone() || !requestsMayTalk || Shadow::allRanksFail();
  }

  bool joinForFiles() override {
    if (isRunning())
      session();
    return !isAlone();
  }

  void await(const std::function<bool()> &done) override {
    Guard guard;
    const bool mayCall =
        ask<int>(MPI_Is_thread_main) || ask<int>(MPI_Query_thread) == MPI_THREAD_MULTIPLE;
    for (Pause pause; !done();) {
      int found;
      if (mayCall) {
        check(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
        serveWindows();
      }
      if (pause() && pause.becameSuspect())
        inform("waiting for the derivatives of a file that another rank has used. All ranks that "
               "share reals through files must ask for the same derivative.");
    }
  }

private:
  static bool isRunning() { return ask<int>(MPI_Initialized) && !ask<int>(MPI_Finalized); }
};

} // namespace

/// It is external, so that each library's copy of the runtime runs that of the copy in use.
[[gnu::constructor]] void installNetwork() {
  static constinit Ranks ranks;
  setNetwork(ranks);
}

Session::~Session() {
  Guard guard;
  holds.clear();
  if (!ask<int>(MPI_Finalized))
    for (const auto &free : disposals)
      check(free());
}

void Session::forwardDone() {
  Guard guard;
  inFirstRun = false;
  if (!replaying()) {
    requests.checkOnlySendsArePending();
    if (Windows::all)
      Windows::all->checkQuiet();
    // Only this thread knows the variables, and another may have opened the channels.
    for (const auto &memory : sharedMemories())
      if (!channels.empty())
        memory->checkVariables();
    epilogue.capture([&] { whole.settle(/*ofLoop=*/false); });
  }
  requests.endRun();
  await([&] { return outbox.collect(); });
  // Replays serve as their first runs did.
  serving = true;
}

void Session::replayBegins() { resume(); }

void Session::reverseBegins() {
  resume();
  epilogue.reverse();
}

void Session::abandoned() {
  Guard guard;
  Commitment whileSettling;
  const Attempt &attempt = *Attempt::current();
  const auto shadows = std::views::keys(channels);
  const bool isAlone =
      std::ranges::none_of(shadows, [](Shadow *each) { return each->inter || each->size > 1; });
  if (!requests.empty() || pendingCollectives ||
      (isAlone ? std::ranges::any_of(shadows, &Shadow::holdsMessages) || !outbox.collect()
               : Guard::cutShort != callsCutShortBefore || Windows::all))
    attempt.endProcess("the function's communication is under way");
  if (isAlone)
    return;
  if (!inFirstRun)
    attempt.endProcess("the derivatives' communication is under way");
  if (!whole.settleFailure())
    attempt.endProcess("not all ranks have failed at the same point");
}

void Session::resume() {
  if (!request().recorded)
    return;
  Guard guard;
  if (!channels.empty() && ask<int>(MPI_Finalized))
    fail("a recording that communicates is used after MPI_Finalize. Use it before that call.");
  whole.resume();
}

void Session::reverseDone() {
  Guard guard;
  await([&] { return outbox.collect(); });
}

[[gnu::noinline]] void Session::checkCallInLoopOrTeam() const {
  if (context().replayLog && !scope->outer && unwatchedSteps)
    fail("an MPI call stands in a marked loop inside a parallel region. Move the loop and its "
         "marker out of the region.");
  // A thread that waits for a message would keep the turn from the one that has yet to send.
  if (context().concurrent && sweep() == Sweep::Taping && reproducible() &&
      ask<int>(MPI_Query_thread) == MPI_THREAD_MULTIPLE && !ask<int>(MPI_Is_thread_main))
    fail("EBB_REPRODUCIBLE=1 cannot let several threads call MPI at once. Unset it, or ask "
         "MPI_Init_thread for no more than MPI_THREAD_SERIALIZED.");
}

Channel &Session::channel(MPI_Comm comm) {
  if (context().replayLog || context().concurrent)
    checkCallInLoopOrTeam();
  hold(comm);
  Channel *known = channelByHandle(comm);
  return known ? *known : openChannel(comm);
}

[[gnu::noinline]] Channel &Session::openChannel(MPI_Comm comm) {
  if (replaying())
    failAsFreed("a communicator");
  for (const auto &memory : sharedMemories())
    memory->checkVariables();
  std::shared_ptr<Shadow> shadow = Shadow::of(comm);
  if (request().solitary && (shadow->inter || shadow->size > 1))
    fail("ebb_jacobian was given a function that talks to other ranks, whose matrices would depend "
         "on each other. Use ebb_gradients or ebb_directionals.");
  return *(channelByHandle(comm) = &channels.try_emplace(shadow.get(), shadow).first->second);
}

const Layout &Session::layout(MPI_Datatype type) {
  KnownType &known = layoutByHandle(type);
  if (!known.layout || (known.ended && *known.ended))
    learnType(known, type);
  return *known.layout;
}

[[gnu::noinline]] void Session::learnType(KnownType &known, MPI_Datatype type) {
  if (replaying() && (known.layout || !type))
    failAsFreed("a datatype");
  known = {&keep(Layout::of(type)),
           request().recorded && !isBasic(type) ? watchForEnd(type) : nullptr};
}

Region Session::region(const void *buffer, size_t count, MPI_Datatype type) {
  if (static_cast<ptrdiff_t>(count) < 0)
    fail("an MPI call was given a count of %td. Give one that is not negative.", count);
  hold(type);
  if (!count)
    return {};
  const Layout &element = layout(type);
  return {reinterpret_cast<intptr_t>(buffer), &element, count * element.size};
}

/// A pending receive may be completed by a step, whose replay posts it again.
bool Session::mustKeepObjects() const {
  return sawLoop || context().replayLog || pendingCollectives ||
         std::ranges::any_of(channels,
                             [](const auto &one) { return !one.second.receives.empty(); });
}

void Session::disposeAtEnd(std::function<int()> free) {
  if (!replaying())
    disposals.push_back(std::move(free));
}

void Session::dispose(std::function<int()> free) {
  if (mustKeepObjects())
    return disposeAtEnd(std::move(free));
  channelByHandle.clear();
  layoutByHandle.clear();
  Unguard unguard;
  check(free());
}

} // namespace ebb::runtime::mpi
