// Parallel regions. While taping, each thread's share goes into a recording of its own. The reverse
// region runs all shares at once, each on its own thread, and events.h keeps them in order.
//
// A `teams` region is a *league*: a region whose members are the first threads of its teams. They
// meet only in a reduction, and its reverse is that of any other region.
#include "omp/runtime/checkpoint_driver.h"
#include "omp/runtime/libomp.h"
#include "omp/runtime/order.h"
#include "omp/runtime/team.h"
#include "omp/runtime/threads.h"
#include "omp/runtime/token_ring.h"
#include "omp/runtime/wait.h"
#include "runtime/replay/heap.h"
#include "runtime/requests/callback.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/scoped_value.h"

#include <optional>
#include <thread>

namespace ebb::runtime::omp {

extern "C" {
void __kmpc_fork_teams(Location *, int32_t captures, RegionBody *, ...);
int omp_get_num_teams();
int omp_get_team_num();
}

namespace {

/// Runs `work(thread)` on each thread of a new team, or of a new league.
template <class Work> void fork(Location *location, Work work, bool league = false) {
  RegionBody *body = [](int32_t *thread, int32_t *, void *shared) {
    (*static_cast<Work *>(shared))(*thread);
  };
  __ebb_close_touch_log();
  (league ? __kmpc_fork_teams : __kmpc_fork_call)(location, 1, body, &work);
}

/// The same, with whatever the program has set that could shrink the team put aside. A limit on the
/// number of threads still can. The team inherits the changed settings, so one thread gets none.
template <class Work> void forkWithSize(Location *location, int size, Work work) {
  __kmpc_push_num_threads(location, __kmpc_global_thread_num(location), size);
  if (size == 1)
    return fork(location, work);
  int dynamic = omp_get_dynamic(), levels = omp_get_max_active_levels();
  omp_set_dynamic(false);
  omp_set_max_active_levels(std::max(levels, omp_get_active_level() + 1));
  fork(location, work);
  omp_set_max_active_levels(levels);
  omp_set_dynamic(dynamic);
}

void reverseRegion(Location *location, std::span<const Recording> shares) {
  if (shares.size() == 1)
    return shares[0].reverse();
  Commitment whileOthersReverse;
  Context shared = context();
  shared.concurrent = true;
  TokenRing ring(shares.size());
  auto reverseShare = [&](size_t number) {
    ContextScope scope(shared);
    ring.join(number);
    shares[number].reverse();
    ring.leave(number);
  };
  forkWithSize(location, shares.size(), [&](int32_t) {
    // Any thread can reverse a share, so plain ones make up for those that libomp withholds.
    std::vector<std::jthread> substitutes;
    int number = omp_get_thread_num();
    if (number == 0)
      for (size_t missing = omp_get_num_threads(); missing < shares.size(); ++missing)
        substitutes.emplace_back(reverseShare, missing);
    reverseShare(number);
  });
}

/// libomp lends one thread to one nested team after another. Those uses share its stack, so they
/// must not overlap in reverse either.
class Loan {
public:
  explicit Loan(const Order &order) {
    if (std::exchange(lastOrder, order.identity()) == order.identity())
      followAcrossShares(lastEnd);
  }
  Loan(const Loan &) = delete;
  ~Loan() { lastEnd = mark(); }

private:
  static inline constinit thread_local uint64_t lastOrder;
  static inline constinit thread_local Event *lastEnd;
};

class Region {
public:
  Region(RegionBody *body, void *captures, bool hasTasks, bool league = false)
      : body(body), captures(captures), hasTasks(hasTasks), league(league) {}

  void run(Location *location, bool parallel) {
    auto work = [this](int32_t thread) { attemptShare(thread); };
    if (replaying())
      logOrReplay(&size, sizeof size);
    else if (!parallel)
      size = 1;
    if (attempt)
      attempt->wakeAll = Bell::ringAll;
    {
      Attempt::Rest untilJoined;
      size && !league ? forkWithSize(location, size, work) : fork(location, work, league);
    }
    if (attempt && attempt->hasFailed() && team && team->sharesLoopsOut)
      attempt->endProcess("OpenMP cannot give up a loop whose schedule is not static");
    Attempt::followFailure();
    if (!shares.empty())
      onReverse([location, shares = shares] { reverseRegion(location, shares); });
    if (ownOrder)
      releaseDeferredFrees();
  }

private:
  /// No exception may leave a region. The other threads follow a failure when they next wait.
  void attemptShare(int32_t thread) {
    Attempt::Share share(attempt);
    try {
      Attempt::followFailure();
      join(thread);
    } catch (const Failure &) {
      Bell::ringAll();
    }
  }

  /// Only the team's own threads can learn its size, so the first of them prepares for all.
  void formTeam() {
    int granted = league ? omp_get_num_teams() : omp_get_num_threads();
    if (!replaying()) {
      size = granted;
      logOrReplay(&size, sizeof size);
    } else if (granted != size) {
      fail("a checkpointed step ran on %d OpenMP threads, but its replay got only %d. Raise "
           "OMP_THREAD_LIMIT, or ask for fewer threads.",
           size, granted);
    }
    team.emplace(size, hasTasks);
    if (size > 1 && !order)
      order = &ownOrder.emplace();
    if (sweep() == Sweep::Taping) {
      shares = allocateArrayOnTape<Recording>(size);
      std::ranges::uninitialized_value_construct(shares);
    }
    for (int number = 1; outer.replayLog && number < size; ++number)
      replayLogs.push_back(forkReplayLog());
    formed = true;
    wake(this);
  }

  void join(int32_t thread) {
    int number = league ? omp_get_team_num() : omp_get_thread_num();
    if (number == 0)
      formTeam();
    waitUntil(this, [this] { return formed.load(); });

    Context own = outer;
    own.concurrent |= size > 1;
    own.inNestedTeam |= number > 0 && outer.concurrent;
    if (number > 0 && outer.replayLog)
      own.replayLog = replayLogs[number - 1];
    ContextScope scope(own);
    ensureMirrored(&own, sizeof own);
    ScopedValue ordered(Order::current, order);
    if (shares.empty())
      runShare(thread, number);
    else
      shares[number].capture([&] { runShare(thread, number); });
  }

  void runShare(int32_t thread, int32_t number) {
    std::optional<Loan> loan;
    if (number > 0 && !ownOrder)
      loan.emplace(*order);
    Member member(*team, number);
    std::optional<CheckpointTeammate> offer;
    if (ownOrder && !league)
      offer.emplace(member);
    ScopedValue deeper(regionDepth, regionDepth + 1);
    call(body, &thread, &number, captures);
    if (team->scheduler.defers())
      member.worker.meetTeam();
  }

  RegionBody *body;
  void *captures;
  bool hasTasks, league;
  const Context outer = context();
  Attempt *const attempt = Attempt::current();
  Order *order = Order::current;
  std::optional<Order> ownOrder;

  /// Zero while it is up to libomp.
  int size = 0;
  std::atomic<bool> formed = false;
  std::optional<Team> team;
  std::span<Recording> shares;
  std::vector<ReplayLog *> replayLogs;
};

/// The regions whose `if` clause was false. Their bodies run in the caller's own code.
auto &serializedRegions() { return perThread<std::vector<std::unique_ptr<SoloTeam>>>(); }

} // namespace

extern "C" {

void __ebb_omp_fork(Location *location, RegionBody *body, void *captures, int32_t parallel,
                    int32_t hasTasks) {
  Region(body, captures, hasTasks).run(location, parallel);
}

void __ebb_omp_fork_teams(Location *location, RegionBody *body, void *captures) {
  Region(body, captures, /*hasTasks=*/false, /*league=*/true).run(location, /*parallel=*/true);
}

void __ebb_kmpc_serialized_parallel(Location *location, int32_t thread) {
  Attempt::commit();
  __kmpc_serialized_parallel(location, thread);
  serializedRegions().push_back(std::make_unique<SoloTeam>());
}

void __ebb_kmpc_end_serialized_parallel(Location *location, int32_t thread) {
  serializedRegions().pop_back();
  __kmpc_end_serialized_parallel(location, thread);
  Attempt::fulfil();
}

void *__ebb_kmpc_threadprivate_cached(Location *location, int32_t thread, void *original,
                                      size_t bytes, void ***cache) {
  void *copy = __kmpc_threadprivate_cached(location, thread, original, bytes, cache);
  ensureMirrored(copy, bytes);
  return copy;
}
}

} // namespace ebb::runtime::omp
