//===- Skips.cpp - Passing over code that is left with no adjoints -------===//
//
// A loop over pairs computes a distance, and mostly finds it too large. The distance then has no
// adjoint, so the reverse of that iteration need not visit the code that computed it. The same
// goes for a loop that finds the shortest time step, in all iterations but one.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/ReverseWork.h"
#include "core/plan/Steps.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {

static bool onlyChooses(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return isa<SelectInst>(I) || (Call && is_contained({Intrinsic::minnum, Intrinsic::maxnum,
                                                      Intrinsic::minimum, Intrinsic::maximum},
                                                     Call->getIntrinsicID()));
}

/// The first instruction by which a loop passes a real on, if all those only choose, and the loop
/// leaves nothing else behind.
static Instruction *findContest(const Loop &L, const ReverseContext &Context) {
  SmallPtrSet<const Value *, 8> Best;
  Instruction *First = nullptr;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (!Context.Work.includes(I))
        continue;
      if (I.mayWriteToMemory() || Context.Work.leavesRecord(I))
        return nullptr;
      bool IsCarried = isa<PHINode>(I) && Block == L.getHeader();
      bool Passes = !IsCarried && any_of(sourcesOf(Context, I),
                                         [&](Value *Source) { return Best.contains(Source); });
      if (Passes && (Block != L.getLoopLatch() || isa<PHINode>(I) || !onlyChooses(I)))
        return nullptr;
      if (IsCarried || Passes)
        Best.insert(&I);
      if (Passes && !First)
        First = &I;
    }
  return First;
}

void splitContests(Plan &ThePlan, const ReverseContext &Context, DominatorTree &Dominators) {
  for (Loop *L : ThePlan.Loops.getLoopsInPreorder())
    if (Context.P.options().Analyses && L->isInnermost())
      if (Instruction *First = findContest(*L, Context))
        ThePlan.Contests.insert(SplitBlock(First->getParent(), First, &Dominators, &ThePlan.Loops));
}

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
    if (const auto *Phi = dyn_cast<PHINode>(&I))
      for (const Use &U : Phi->operands())
        Found[U].push_back({Block, Phi->getIncomingBlock(U)});
    else
      for (Value *Source : sourcesOf(In.Context, I))
        Found[Source].push_back({Block, Block});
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

/// The values of an iteration that get adjoints from its latch, from the next one or from outside.
static SmallVector<Value *, 0> findEntrants(const Planning &In, const Contributors &All,
                                            const Loop &L) {
  auto IsBetween = [&](const BasicBlock *Block) {
    return L.contains(Block) && Block != L.getHeader() && Block != L.getLoopLatch();
  };
  SmallVector<Value *, 0> Entrants;
  for (BasicBlock *Block : make_filter_range(L.blocks(), IsBetween))
    for (Instruction &I : *Block)
      if (In.Context.Work.includes(I) &&
          !all_of(All.lookup(&I), [&](Contributor By) { return IsBetween(By.Block); }))
        Entrants.push_back(&I);
  return Entrants;
}

void planSkips(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  Contributors All = findContributors(In);
  for (auto &[Block, Way] : ThePlan.Routes) {
    Way.Resumed = Way.Back;
    const Loop *L = ThePlan.Loops.getLoopFor(Block);
    if (ThePlan.Contests.contains(Block) && ThePlan.LoopPlans.find(L)->second.SparseArms.empty())
      Way.Entrants = findEntrants(In, All, *L);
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
