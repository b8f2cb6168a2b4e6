#include "omp/runtime/team.h"

#include "omp/runtime/libomp.h"
#include "omp/runtime/threads.h"
#include "omp/runtime/wait.h"
#include "runtime/replay/replay.h"
#include "runtime/requests/callback.h"
#include "runtime/support/error.h"
#include "runtime/support/per_thread.h"

namespace ebb::runtime::omp {

Team::Team(int size, bool defersTasks)
    : size(size), scheduler(size, defersTasks && size > 1), offers(size - 1) {
  if (size > 1 && sweep() == Sweep::Taping)
    reverseBarrier = new (allocateOnTape(sizeof(ReverseBarrier))) ReverseBarrier(size);
}

constinit thread_local Member *Member::innermost;

Member::Member(Team &team, int number)
    : team(team), number(number), worker(team.scheduler, number),
      outer(std::exchange(innermost, this)) {}

Member &Member::current() {
  if (!innermost)
    perThread<SoloTeam>();
  return *innermost;
}

/// A replay has the team of its first run, whatever region the program is in by now.
void Member::requireWholeTeam(const char *construct) const {
  if (!regionDepth && !outer && team.size == 1 && !replaying() && omp_get_num_threads() > 1)
    fail("an OpenMP %s belongs to a parallel region that began outside the differentiated "
         "function, so derivatives would have to pass between requests. Open the region inside "
         "that function.",
         construct);
}

void Member::beginSharedLoop() {
  if (!Attempt::current())
    return;
  if (!regionDepth)
    return Attempt::commit();
  team.sharesLoopsOut = true;
  Attempt::followFailure();
}

void Member::barrier() {
  requireWholeTeam("barrier");
  ++barriersPassed;
  worker.meetTeam();
  if (team.reverseBarrier)
    team.reverseBarrier->record();
}

void Member::reduce(void *copies, Combiner *combine) {
  requireWholeTeam("reduction");
  for (int step = 1; number % (2 * step) == 0 && number + step < team.size; step *= 2) {
    Team::Offer &offer = team.offerOf(number + step);
    waitUntil(&offer, [&] { return offer.copies != nullptr; });
    follow(offer.event);
    call(combine, copies, offer.copies);
    offer.event = mark();
    offer.copies = nullptr;
    wake(&offer);
  }
  if (number == 0)
    return;
  Team::Offer &offer = team.offerOf(number);
  offer.event = mark();
  offer.copies = copies;
  wake(&offer);
  waitUntil(&offer, [&] { return offer.copies == nullptr; });
  follow(offer.event);
}

extern "C" {

void __ebb_kmpc_barrier(Location *, int32_t) { Member::current().barrier(); }

int32_t __ebb_omp_reduce(void *copies, Combiner *combine, int32_t withBarrier) {
  Member &self = Member::current();
  self.reduce(copies, combine);
  if (withBarrier && self.number != 0)
    self.barrier();
  return self.number == 0;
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
