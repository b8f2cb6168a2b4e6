//===- EarlyExits.cpp - Counted loops with one exit -----------------------===//

#include "core/normalize/EarlyExits.h"

#include "core/normalize/ControlFlow.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Optimizer.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {

static bool isWorthPeeling(const Loop &L, ScalarEvolution &SE) {
  if (!L.isInnermost() || L.getExitingBlock() || !L.isSafeToClone() || !readsReals(L) ||
      !all_of(L.blocks(), [](BasicBlock *Block) { return isa<BranchInst>(Block->back()); }))
    return false;
  const SCEV *Count = SE.getBackedgeTakenCount(&L);
  return !isa<SCEVCouldNotCompute>(Count) &&
         makeExpander(SE, "").isSafeToExpandAt(Count, L.getLoopPreheader()->getTerminator());
}

/// A copy of the loop runs `Count` whole iterations. The loop itself is left with the last one.
static void peelLastIteration(Loop &L, Value *Count) {
  BasicBlock *Before = L.getLoopPreheader(), *Header = L.getHeader(), *Latch = L.getLoopLatch();
  ValueToValueMapTy VMap;
  BasicBlock *Start = copyLoop(L, VMap, ".whole");
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (auto [From, To] : Exits)
    cutEdge(*cast<BasicBlock>(VMap[From]), *To);

  BasicBlock *First = Start->getSingleSuccessor(), *Last = cast<BasicBlock>(VMap[Latch]);
  IRBuilder<> B(&First->front());
  PHINode *Done = B.CreatePHI(Count->getType(), 2);
  Done->addIncoming(ConstantInt::get(Count->getType(), 0), Start);
  B.SetInsertPoint(Last->getTerminator());
  Value *Next = B.CreateNUWAdd(Done, ConstantInt::get(Count->getType(), 1));
  Done->addIncoming(Next, Last);
  ReplaceInstWithInst(Last->getTerminator(),
                      BranchInst::Create(Header, First, B.CreateICmpEQ(Next, Count)));
  B.SetInsertPoint(Before->getTerminator());
  ReplaceInstWithInst(Before->getTerminator(),
                      BranchInst::Create(Header, Start, B.CreateIsNull(Count)));
  for (PHINode &Phi : Header->phis())
    Phi.addIncoming(cast<PHINode>(VMap[&Phi])->getIncomingValueForBlock(Last), Last);
  // The way round is never taken now.
  if (Latch->getSingleSuccessor())
    changeToUnreachable(Latch->getTerminator());
  else
    cutEdge(*Latch, *Header);
}

void peelEarlyExits(Function &F, Optimizer &Opt) {
  Opt.forget(F);
  ScalarEvolution &SE = Opt.get<ScalarEvolutionAnalysis>(F);
  SmallVector<std::pair<Loop *, Value *>> Counted;
  SCEVExpander Expander = makeExpander(SE, "whole");
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
    if (isWorthPeeling(*L, SE)) {
      const SCEV *Count = SE.getBackedgeTakenCount(L);
      Counted.emplace_back(L, Expander.expandCodeFor(Count, Count->getType(),
                                                     L->getLoopPreheader()->getTerminator()));
    }
  Expander.clear();
  // Innermost loops share no block, so each stays as it is until its turn.
  for (auto [L, Count] : Counted)
    peelLastIteration(*L, Count);
  if (!Counted.empty())
    Opt.canonicalizeLoops(F);
}

} // namespace ebb
