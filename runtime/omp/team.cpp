#include "runtime/omp/team.h"

#include "runtime/callback.h"
#include "runtime/error.h"
#include "runtime/omp/libomp.h"
#include "runtime/omp/wait.h"

namespace ebb::runtime::omp {

Team::Team(int size, bool defersTasks) : size(size), scheduler(size, defersTasks && size > 1) {
  if (size > 1 && sweep() == Sweep::Taping)
    reverseBarrier = new (allocateOnTape(sizeof(ReverseBarrier))) ReverseBarrier(size);
}

constinit thread_local Member *Member::innermost;

Member::Member(Team &team, int number)
    : team(team), number(number), worker(team.scheduler, number),
      outer(std::exchange(innermost, this)), nextTurn(number) {}

Member &Member::current() {
  if (!innermost)
    thread_local SoloTeam outermost;
  return *innermost;
}

void Member::requireWholeTeam(const char *construct) const {
  if (!outer && team.size == 1 && omp_get_num_threads() > 1)
    fail("an OpenMP %s belongs to a parallel region that began outside the differentiated "
         "function, so derivatives would have to pass between requests. Open the region inside "
         "that function.",
         construct);
}

void Member::barrier() {
  requireWholeTeam("barrier");
  ++barriersPassed;
  worker.meetTeam();
  if (team.reverseBarrier)
    team.reverseBarrier->record();
}

void Member::takeTurn() {
  requireWholeTeam("reduction");
  waitUntil(&team.turn, [&] { return team.turn == nextTurn; });
  follow(team.lastTurn);
}

void Member::passTurn() {
  if (team.size > 1)
    team.lastTurn = mark();
  nextTurn += team.size;
  ++team.turn;
  wake(&team.turn);
}

extern "C" {

void __ebb_kmpc_barrier(Location *, int32_t) { Member::current().barrier(); }

void __ebb_omp_begin_reduction() { Member::current().takeTurn(); }

void __ebb_omp_end_reduction(int32_t withBarrier) {
  Member::current().passTurn();
  if (withBarrier)
    Member::current().barrier();
}

void __ebb_kmpc_copyprivate(Location *, int32_t, size_t, void *variables,
                            void (*copy)(void *, void *), int32_t ranSingle) {
  Member &self = Member::current();
  if (ranSingle)
    self.team.broadcast = variables;
  self.barrier();
  if (!ranSingle)
    call(copy, variables, self.team.broadcast);
  self.barrier();
}

// Cancellation is off unless the environment turns it on, and then these cancel nothing.

int32_t __ebb_kmpc_cancel(Location *, int32_t, int32_t) {
  if (omp_get_cancellation())
    fail("`omp cancel` cannot be differentiated. Run without OMP_CANCELLATION=true, or skip the "
         "remaining work by testing a flag.");
  return 0;
}

int32_t __ebb_kmpc_cancel_barrier(Location *, int32_t) {
  Member::current().barrier();
  return 0;
}
}

} // namespace ebb::runtime::omp
