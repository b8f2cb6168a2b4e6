// The team checkpoint driver runs a marked loop within a parallel region. Thread 0 runs the loop as
// if it were serial, and the other threads wait to be given their share of each step, in the
// reverse sweep too. So each run of a step is like a region of its own, but on the very threads
// whose numbers and private data it uses.
#ifndef EBB_OMP_RUNTIME_CHECKPOINT_DRIVER_H
#define EBB_OMP_RUNTIME_CHECKPOINT_DRIVER_H

#include "checkpoint/runtime/body.h"
#include "omp/runtime/team.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime::omp {

/// Offers a member of the outermost team to marked loops, for as long as it lives.
class CheckpointTeammate final : public Teammate {
public:
  explicit CheckpointTeammate(Member &member)
      : member(member), outer(std::exchange(current, this)) {}
  CheckpointTeammate(const CheckpointTeammate &) = delete;
  ~CheckpointTeammate() { current = outer; }

  Company company() const override {
    const Member &innermost = Member::current();
    if (&innermost == &member)
      return Company::Team;
    return innermost.team.size == 1 ? Company::None : Company::NestedTeam;
  }
  uint64_t barriersPassed() const override { return member.barriersPassed; }
  void runTogether(const Body &own, const std::function<void(const Body &)> &lead) override;

private:
  Member &member;
  Teammate *outer;
};

} // namespace ebb::runtime::omp

#endif
