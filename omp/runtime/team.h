// A team in a sweep that runs the primal. libomp supplies its threads and shares out its loops.
// Barriers, reductions and tasks are ebb's own, since the reverse sweep must know every edge that
// they make, and a replay must repeat them.
#ifndef EBB_OMP_RUNTIME_TEAM_H
#define EBB_OMP_RUNTIME_TEAM_H

#include "omp/runtime/events.h"
#include "omp/runtime/interface.h"
#include "omp/runtime/scheduler.h"

namespace ebb::runtime::omp {

class Team {
public:
  /// Unless it defers tasks, each runs where it is made.
  Team(int size, bool defersTasks);

  const int size;
  Scheduler scheduler;
  /// The variables that a `copyprivate` clause hands out.
  void *broadcast = nullptr;
  /// Whether libomp has kept the state of some loop for it, which a failure would leave behind.
  std::atomic<bool> sharesLoopsOut = false;

private:
  friend class Member;

  /// A thread's private copies of a reduction, until another has combined them with its own.
  struct alignas(64) Offer {
    std::atomic<void *> copies;
    /// Where the offer was made, and then where it was taken.
    Event *event;
  };

  Offer &offerOf(int number) { return offers[number - 1]; }

  ReverseBarrier *reverseBarrier = nullptr;
  std::vector<Offer> offers;
};

/// Makes the calling thread a member of a team for as long as it lives. Memberships nest.
class Member {
public:
  Member(Team &team, int number);
  Member(const Member &) = delete;
  ~Member() { innermost = outer; }

  /// Outside any region of the request, a thread is the one member of a team of its own.
  static Member &current();

  /// Comes before a loop of which libomp keeps a state.
  void beginSharedLoop();
  void barrier();
  /// Threads combine their copies in pairs of neighbours, then the pairs do, and so on.
  void reduce(void *copies, Combiner *combine);

  Team &team;
  const int number;
  Worker worker;
  uint64_t barriersPassed = 0;

private:
  void requireWholeTeam(const char *construct) const;

  static constinit thread_local Member *innermost;
  Member *outer;
};

/// A team of the calling thread alone.
struct SoloTeam {
  Team team{1, false};
  Member member{team, 0};
};

} // namespace ebb::runtime::omp

#endif
