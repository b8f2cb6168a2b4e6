#include "runtime/mpi/session.h"

#include "runtime/checkpoint/peers.h"
#include "runtime/error.h"
#include "runtime/shared_updates.h"

namespace ebb::runtime::mpi {
namespace {

/// Each run of a step is a scope's moment of its own.
class Loop final : public LoopPeers {
public:
  void stepBegins(uint64_t step, bool firstRun) override {
    Guard guard;
    Session &state = session();
    scope.beginStep(*state.scope, step, firstRun, ++state.lastRun);
    state.scope = &scope;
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

class Ranks final : public Network {
public:
  std::unique_ptr<LoopPeers> watchLoop() override {
    // A loop that several threads run has no one step, and so must not communicate.
    if (context().concurrent)
      return std::make_unique<LoopPeers>();
    Guard guard;
    session().sawLoop = true;
    return std::make_unique<Loop>();
  }

  int rank() override {
    bool running = ask<int>(MPI_Initialized) && !ask<int>(MPI_Finalized);
    return running ? ask<int>(MPI_Comm_rank, MPI_COMM_WORLD) : 0;
  }
};

[[gnu::constructor]] void installNetwork() {
  static constinit Ranks ranks;
  setNetwork(ranks);
}

} // namespace

Session::~Session() {
  Guard guard;
  if (!ask<int>(MPI_Finalized))
    for (const auto &free : disposals)
      free();
}

void Session::forwardDone() {
  Guard guard;
  requests.checkOnlySendsArePending();
  checkWindowsAreQuiet();
  epilogue.capture([&] { whole.settle(/*ofLoop=*/false); });
  requests.finishSends();
  await([&] { return outbox.collect(); });
  // Replays serve as their first runs did.
  serving = true;
}

void Session::reverseBegins() { epilogue.reverse(); }

void Session::reverseDone() {
  Guard guard;
  await([&] { return outbox.collect(); });
}

Channel &Session::channel(MPI_Comm comm) {
  if (context().journal && !scope->outer)
    fail("an MPI call stands in a marked loop inside a parallel region. Move the loop and its "
         "marker out of the region.");
  // A thread that waits for a message would keep the turn from the one that has yet to send.
  if (context().concurrent && sweep() == Sweep::Taping && reproducible() &&
      ask<int>(MPI_Query_thread) == MPI_THREAD_MULTIPLE && !ask<int>(MPI_Is_thread_main))
    fail("EBB_REPRODUCIBLE=1 cannot let several threads call MPI at once. Unset it, or ask "
         "MPI_Init_thread for no more than MPI_THREAD_SERIALIZED.");
  if (auto found = channelByHandle.find(comm); found != channelByHandle.end())
    return *found->second;
  refuseSharedWindows();
  std::shared_ptr<Shadow> shadow = Shadow::of(comm);
  return *(channelByHandle[comm] = &channels.try_emplace(shadow.get(), shadow).first->second);
}

const Layout &Session::layout(MPI_Datatype type) {
  const Layout *&known = layoutByHandle[type];
  if (!known)
    known = &keep(Layout::of(type));
  return *known;
}

Region Session::region(const void *buffer, size_t count, MPI_Datatype type) {
  if (static_cast<ptrdiff_t>(count) < 0)
    fail("an MPI call was given a count of %td. Give one that is not negative.", count);
  if (!count)
    return {};
  const Layout &element = layout(type);
  return {reinterpret_cast<intptr_t>(buffer), &element, count * element.size};
}

void Session::disposeAtEnd(std::function<void()> free) {
  if (!replaying())
    disposals.push_back(std::move(free));
}

void Session::dispose(std::function<void()> free) {
  if (mustKeepObjects())
    return disposeAtEnd(std::move(free));
  channelByHandle.clear();
  layoutByHandle.clear();
  Unguard unguard;
  free();
}

} // namespace ebb::runtime::mpi
