//===- Skips.cpp - Passing over what only a skipped branch would have used ===//
//
// A loop over pairs computes a distance, and mostly finds it too large. The distance then has no
// adjoint, so the reverse of that iteration need not visit the code that computed it.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/ReverseWork.h"
#include "core/plan/Steps.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {

/// Where the reverse sweep adds to an adjoint: in a block, or for a phi on the edge to that block.
struct Contributor {
  const BasicBlock *Block, *From;
};
using Contributors = DenseMap<const Value *, SmallVector<Contributor, 2>>;

static Contributors findContributors(const Planning &In) {
  Contributors Found;
  for (const Instruction &I : instructions(*In.ThePlan.Primal.Body)) {
    if (!In.Context.Work.includes(I) && !isa<ReturnInst>(I))
      continue;
    const BasicBlock *Block = I.getParent();
    for (const Term &T : In.Context.Terms.termsOf(I))
      Found[T.Source].push_back({Block, Block});
    for (const Use &U : I.operands())
      Found[U].push_back({Block, isa<PHINode>(I) ? cast<PHINode>(I).getIncomingBlock(U) : Block});
  }
  return Found;
}

/// The highest dominator of `Fork`, in its loop, below which no adjoint can arise unless the fork
/// leads to `Arm`.
static BasicBlock *findResumption(const Planning &In, const Contributors &All, BasicBlock *Fork,
                                  const BasicBlock *Arm) {
  const ReverseWork &Work = In.Context.Work;
  const Loop *L = In.ThePlan.Loops.getLoopFor(Fork);
  SmallPtrSet<const BasicBlock *, 16> Passed;
  auto StaysZero = [&](const Instruction &I) {
    return !Work.includes(I) || (!I.mayWriteToMemory() && !Work.leavesRecord(I) &&
                                 all_of(All.lookup(&I), [&](Contributor By) {
                                   return Passed.contains(By.Block) ||
                                          In.Dominators.dominates(Arm, By.From);
                                 }));
  };
  for (BasicBlock *Lowest = Fork;;) {
    if (Lowest == L->getHeader())
      return Lowest;
    BasicBlock *Above = In.Dominators.getNode(Lowest)->getIDom()->getBlock();
    while (In.ThePlan.Loops.getLoopFor(Above) != L)
      Above = In.Dominators.getNode(Above)->getIDom()->getBlock();
    SmallVector<BasicBlock *> Between = {Lowest};
    Passed.insert(Lowest);
    for (size_t Next = 0; Next != Between.size(); ++Next)
      for (BasicBlock *Earlier : predecessors(Between[Next]))
        if (Earlier != Above && Passed.insert(Earlier).second)
          Between.push_back(Earlier);
    if (!all_of(Between, [&](const BasicBlock *Block) {
          return !In.ThePlan.Arms.contains(Block) && all_of(*Block, StaysZero);
        }))
      return Lowest;
    Lowest = Above;
  }
}

void planSkips(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  Contributors All = findContributors(In);
  for (auto &[Block, Way] : ThePlan.Routes) {
    Way.Resumed = Way.Back;
    const Loop *L = ThePlan.Loops.getLoopFor(Block);
    if (!In.Context.P.options().Analyses || !L || !Way.Selector)
      continue;
    // A chain and a stage need each iteration's share, even if it is zero.
    const LoopPlan &Counted = ThePlan.LoopPlans.find(L)->second;
    if (!Counted.Staged.empty() || !Counted.Chains.empty() || Counted.Parallel)
      continue;
    for (BasicBlock *&Fork : Way.Resumed) {
      auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator());
      if (!Branch || !Branch->isConditional() || ThePlan.Loops.getLoopFor(Fork) != L)
        continue;
      BasicBlock *Arm = Branch->getSuccessor(Branch->getSuccessor(0) == Block);
      if (Arm->getSinglePredecessor() && L->contains(Arm))
        if (BasicBlock *Higher = findResumption(In, All, Fork, Arm);
            ThePlan.Routes.contains(Higher))
          Fork = Higher;
    }
  }
}

} // namespace ebb
