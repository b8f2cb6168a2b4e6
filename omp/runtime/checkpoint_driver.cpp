#include "omp/runtime/checkpoint_driver.h"

#include "omp/runtime/libomp.h"
#include "omp/runtime/order.h"
#include "omp/runtime/token_ring.h"
#include "omp/runtime/wait.h"
#include "runtime/replay/heap.h"
#include "runtime/support/error.h"
#include "runtime/support/scoped_value.h"

#include <algorithm>

namespace ebb::runtime::omp {
namespace {

class CheckpointDriver {
public:
  explicit CheckpointDriver(const Team &team)
      : hands(team.size), defersTasks(team.scheduler.defers()) {}

  void enlist(int number, const Body &body) {
    hands[number].body = body;
    hands[number].thread = __kmpc_global_thread_num(nullptr);
  }

  /// Runs a thread's part in the loop. The seats of the region around it stay empty meanwhile.
  template <class Lead> void work(int number, Lead lead) {
    Commitment whileTeamWaits;
    if (hands[number].thread != __kmpc_global_thread_num(nullptr) ||
        omp_get_thread_num() != number || omp_get_num_threads() != std::ssize(hands))
      fail("a marked loop in a parallel region must be replayed by the threads that ran it, but "
           "OpenMP gave others. Open the region inside the loop, or keep all regions of one size.");
    Seat *seat = Seat::own;
    Seat::sit(nullptr);
    if (number > 0) {
      serve(number);
    } else {
      Context alone = context();
      alone.concurrent = false;
      ContextScope scope(alone);
      lead();
      giveOut(nullptr);
    }
    Seat::sit(seat);
  }

  bool step() {
    Team team(hands.size(), defersTasks);
    Order order;
    std::span<Recording> shares;
    if (sweep() == Sweep::Taping) {
      shares = allocateArrayOnTape<Recording>(hands.size());
      std::ranges::uninitialized_value_construct(shares);
    }
    for (Hand &hand : hands)
      hand.replayLog = forkReplayLog();
    together([&](int number) {
      ScopedValue ordered(Order::current, &order);
      Recording unused;
      (shares.empty() ? unused : shares[number]).capture([&] { runShare(team, number); });
    });
    if (!shares.empty())
      onReverse([this, shares] { reverseStep(shares); });
    releaseDeferredFrees();
    if (std::ranges::count(hands, hands[0].goesOn, &Hand::goesOn) != std::ssize(hands))
      fail("the threads of a team leave a marked loop at different steps. Give them all the same "
           "condition, or remove the marker.");
    return hands[0].goesOn;
  }

private:
  using Job = std::function<void(int)>;

  struct Hand {
    Body body;
    int32_t thread;
    uint64_t jobsTaken = 0;
    ReplayLog *replayLog = nullptr;
    bool goesOn = false;
  };

  void runShare(Team &team, int number) {
    Member member(team, number);
    CheckpointTeammate offer(member);
    try {
      hands[number].goesOn = hands[number].body.step();
    } catch (...) {
      fail("an exception leaves a marked loop in a parallel region. Catch it within the loop.");
    }
    if (defersTasks)
      member.worker.meetTeam();
  }

  void reverseStep(std::span<const Recording> shares) {
    TokenRing ring(shares.size());
    together([&](int number) {
      ring.join(number);
      shares[number].reverse();
      ring.leave(number);
    });
  }

  /// Runs a function on each thread, in the context of thread 0.
  template <class Function> void together(Function function) {
    Context shared = context();
    shared.concurrent = true;
    Job job = [&](int number) {
      Context own = shared;
      own.replayLog = shared.replayLog ? hands[number].replayLog : nullptr;
      ContextScope scope(own);
      function(number);
    };
    giveOut(&job);
  }

  /// Returns when all have done the job. No job sends the other threads on their way.
  void giveOut(const Job *next) {
    job = next;
    busy = hands.size() - 1;
    ++jobsGiven;
    wake(&jobsGiven);
    if (next)
      (*next)(0);
    waitUntil(&busy, [this] { return busy == 0; });
  }

  void serve(int number) {
    for (bool dismissed = false; !dismissed;) {
      waitUntil(&jobsGiven, [&] { return jobsGiven > hands[number].jobsTaken; });
      ++hands[number].jobsTaken;
      dismissed = !job;
      if (job)
        (*job)(number);
      if (--busy == 0)
        wake(&busy);
    }
  }

  std::vector<Hand> hands;
  const bool defersTasks;
  const Job *job = nullptr;
  std::atomic<uint64_t> jobsGiven = 0;
  std::atomic<size_t> busy = 0;
};

} // namespace

void CheckpointTeammate::runTogether(const Body &own,
                                     const std::function<void(const Body &)> &lead) {
  // The loop keeps the driver for as long as it may be reversed.
  std::shared_ptr<CheckpointDriver> owner;
  const int number = member.number;
  if (number == 0)
    member.team.broadcast = (owner = std::make_shared<CheckpointDriver>(member.team)).get();
  member.barrier();
  auto *driver = static_cast<CheckpointDriver *>(member.team.broadcast);
  driver->enlist(number, own);
  member.barrier();
  Recording loop;
  driver->work(number, [&] {
    loop.capture([&] { lead({[owner] { return owner->step(); }, own.header}); });
  });
  if (sweep() == Sweep::Taping)
    onReverse([=] { driver->work(number, [&] { loop.reverse(); }); });
  member.barrier();
}

} // namespace ebb::runtime::omp
