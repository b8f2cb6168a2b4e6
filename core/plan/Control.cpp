//===- Control.cpp - The way back through a function ----------------------===//
//
// Control flow is taped only where it cannot be worked out. A counted loop is counted down. A join
// below a plain branch asks that branch's condition. Regions with nothing to reverse are jumped
// over. Any other join gets a phi that numbers its predecessors.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Activity.h"
#include "core/analysis/Footprint.h"
#include "core/analysis/ReverseWork.h"
#include "core/plan/Steps.h"

#include "core/support/LLVMVersions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

class ControlPlanner {
public:
  explicit ControlPlanner(const Planning &In)
      : In(In), ThePlan(In.ThePlan), F(*ThePlan.Primal.Body),
        Analyses(In.Context.P.options().Analyses) {
    for (BasicBlock &Block : F)
      if (!Analyses || any_of(Block, [&](Instruction &I) { return In.Context.Work.includes(I); }))
        Busy.insert(&Block);
  }

  void run() {
    SetVector<BasicBlock *> Reached;
    Reached.insert(findReturn(F)->getParent());
    for (size_t Next = 0; Next != Reached.size(); ++Next) {
      BasicBlock *Block = Reached[Next];
      const Route &Way = ThePlan.Routes[Block] = routeFrom(Block);
      Reached.insert(Way.Back.begin(), Way.Back.end());
    }
    SCEVExpander Expander = makeExpander(In.Evolution, "count");
    for (Loop *L : ThePlan.Loops.getLoopsInPreorder())
      if (Reached.contains(L->getHeader()))
        planLoop(*L, Expander);
  }

private:
  Route routeFrom(BasicBlock *Block) {
    if (Block->isEntryBlock())
      return {};
    if (Loop *L = ThePlan.Loops.getLoopFor(Block); L && L->getHeader() == Block)
      return {{L->getLoopPreheader(), L->getLoopLatch()}};
    if (BasicBlock *Dominator = idleSince(Block))
      return {{Dominator}};
    SmallSetVector<BasicBlock *, 2> Predecessors(pred_begin(Block), pred_end(Block));
    Route Way = {Predecessors.takeVector()};
    if (Way.Back.size() > 1 && !(Analyses && selectByBranch(Way, Block)))
      selectByPhi(Way, Block);
    return Way;
  }

  /// The nearest dominator in the same loop, if nothing between there and here needs reversing.
  BasicBlock *idleSince(BasicBlock *Block) const {
    if (!Analyses ||
        any_of(Block->phis(), [&](PHINode &Phi) { return In.Context.Work.includes(Phi); }))
      return nullptr;
    const DomTreeNode *Above = In.Dominators.getNode(Block)->getIDom();
    while (ThePlan.Loops.getLoopFor(Above->getBlock()) != ThePlan.Loops.getLoopFor(Block))
      Above = Above->getIDom();
    SmallPtrSet<BasicBlock *, 16> Seen = {Above->getBlock()};
    for (SmallVector<BasicBlock *> Pending(predecessors(Block)); !Pending.empty();) {
      BasicBlock *Between = Pending.pop_back_val();
      if (!Seen.insert(Between).second)
        continue;
      if (Busy.contains(Between))
        return nullptr;
      append_range(Pending, predecessors(Between));
    }
    return Above->getBlock();
  }

  bool selectByBranch(Route &Way, BasicBlock *Join) const {
    BasicBlock *Fork = In.Dominators.getNode(Join)->getIDom()->getBlock();
    auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator());
    if (Way.Back.size() != 2 || !Branch || !Branch->isConditional() ||
        ThePlan.Loops.getLoopFor(Fork) != ThePlan.Loops.getLoopFor(Join))
      return false;
    auto ComesBy = [&](BasicBlock *Predecessor, bool Condition) {
      BasicBlock *Taken = Branch->getSuccessor(!Condition);
      return Predecessor == Fork
                 ? Taken == Join
                 : In.Dominators.dominates(BasicBlockEdge(Fork, Taken), Predecessor);
    };
    if (ComesBy(Way.Back[0], true))
      std::swap(Way.Back[0], Way.Back[1]);
    if (!ComesBy(Way.Back[0], false) || !ComesBy(Way.Back[1], true))
      return false;
    Way.Selector = Branch->getCondition();
    return true;
  }

  static void selectByPhi(Route &Way, BasicBlock *Join) {
    IRBuilder<> B(&Join->front());
    Type *Index = Way.Back.size() <= 2     ? B.getInt1Ty()
                  : Way.Back.size() <= 256 ? B.getInt8Ty()
                                           : B.getInt32Ty();
    PHINode *Phi = B.CreatePHI(Index, Way.Back.size(), "route");
    for (BasicBlock *From : predecessors(Join))
      Phi->addIncoming(ConstantInt::get(Index, find(Way.Back, From) - Way.Back.begin()), From);
    Way.Selector = Phi;
  }

  void planLoop(Loop &L, SCEVExpander &Expander) {
    LoopPlan &Counted = ThePlan.LoopPlans[&L];
    SmallVector<PHINode *> Phis(make_pointer_range(L.getHeader()->phis()));
    Instruction *Before = L.getLoopPreheader()->getTerminator();
    IRBuilder<> B(&L.getHeader()->front());
    Counted.Counter = B.CreatePHI(B.getInt64Ty(), 2, "iteration");
    B.SetInsertPoint(L.getHeader()->getFirstInsertionPt());
    Counted.Counter->addIncoming(B.getInt64(0), L.getLoopPreheader());
    Counted.Counter->addIncoming(B.CreateAdd(Counted.Counter, B.getInt64(1), "", true, true),
                                 L.getLoopLatch());
    Counted.SingleExit = onlyLiveExit(L, In.Live).first;
    if (!Analyses)
      return;
    if (const SCEV *Last = lastIteration(L, In.Live, In.Evolution))
      Counted.Last = expandAfresh(Expander, Last, Before);
    for (PHINode *Phi : Phis) {
      const auto *Steps = In.Evolution.isSCEVable(Phi->getType())
                              ? dyn_cast<SCEVAddRecExpr>(In.Evolution.getSCEV(Phi))
                              : nullptr;
      if (!Steps || Steps->getLoop() != &L || !Steps->isAffine() ||
          !Expander.isSafeToExpandAt(Steps->getOperand(1), Before))
        continue;
      Value *Step = expandAfresh(Expander, Steps->getOperand(1), Before);
      Value *Start = Phi->getIncomingValueForBlock(L.getLoopPreheader());
      Value *Moved = B.CreateMul(B.CreateZExtOrTrunc(Counted.Counter, Step->getType()), Step);
      bool NoWrap = Steps->hasNoSignedWrap() && Step->getType()->isIntegerTy(64);
      ThePlan.ClosedForms[Phi] = Phi->getType()->isPointerTy()
                                     ? B.CreatePtrAdd(Start, Moved)
                                     : B.CreateAdd(Start, Moved, "", /*HasNUW=*/false, NoWrap);
    }
  }

  /// The expander steps through outer loops with phis of its own, which would have to be taped. So
  /// those loops' recurrences are first written in terms of their counters.
  Value *expandAfresh(SCEVExpander &Expander, const SCEV *S, Instruction *Before) {
    LoopToScevMapT Counters;
    for (const Loop *Outer = ThePlan.scopeOf(Before); Outer; Outer = Outer->getParentLoop())
      Counters[Outer] = In.Evolution.getUnknown(ThePlan.LoopPlans[Outer].Counter);
    S = SCEVLoopAddRecRewriter::rewrite(S, Counters, In.Evolution);
    return Expander.expandCodeFor(S, S->getType(), Before);
  }

  const Planning &In;
  Plan &ThePlan;
  Function &F;
  BlockSet Busy;
  bool Analyses;
};

} // namespace

void planControl(const Planning &In) { ControlPlanner(In).run(); }

} // namespace ebb
