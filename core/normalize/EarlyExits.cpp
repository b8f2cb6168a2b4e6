//===- EarlyExits.cpp - Counted loops with one exit -----------------------===//

#include "core/normalize/EarlyExits.h"

#include "core/support/LLVMVersions.h"
#include "core/support/Optimizer.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {

static bool isWorthPeeling(const Loop &L, ScalarEvolution &SE) {
  if (!L.isInnermost() || L.getExitingBlock() || !L.isSafeToClone())
    return false;
  bool ReadsReals = false;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (I.isTerminator() && !isa<BranchInst>(I))
        return false;
      ReadsReals |= isa<LoadInst>(I) && I.getType()->isFPOrFPVectorTy();
    }
  const SCEV *Count = SE.getBackedgeTakenCount(&L);
  return ReadsReals && !isa<SCEVCouldNotCompute>(Count) &&
         makeExpander(SE, "").isSafeToExpandAt(Count, L.getLoopPreheader()->getTerminator());
}

/// A copy of the loop runs `Count` whole iterations. The loop itself is left with the last one.
static void peelLastIteration(Loop &L, Value *Count) {
  BasicBlock *Before = L.getLoopPreheader(), *Header = L.getHeader(), *Latch = L.getLoopLatch();
  Function &F = *Header->getParent();
  ValueToValueMapTy VMap;
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *Block : L.blocks())
    VMap[Block] = Copies.emplace_back(CloneBasicBlock(Block, VMap, ".whole", &F));
  remapInstructionsInBlocks(Copies, VMap);
  for (BasicBlock *Copy : Copies)
    if (auto *Branch = cast<BranchInst>(Copy->getTerminator()); Branch->isConditional())
      for (unsigned Leaves : {0, 1})
        if (!is_contained(Copies, Branch->getSuccessor(Leaves))) {
          ReplaceInstWithInst(Branch, BranchInst::Create(Branch->getSuccessor(!Leaves)));
          break;
        }

  BasicBlock *First = Copies.front(), *Last = cast<BasicBlock>(VMap[Latch]);
  IRBuilder<> B(&First->front());
  PHINode *Done = B.CreatePHI(Count->getType(), 2);
  Done->addIncoming(ConstantInt::get(Count->getType(), 0), Before);
  B.SetInsertPoint(Last->getTerminator());
  Value *Next = B.CreateNUWAdd(Done, ConstantInt::get(Count->getType(), 1));
  Done->addIncoming(Next, Last);
  ReplaceInstWithInst(Last->getTerminator(),
                      BranchInst::Create(Header, First, B.CreateICmpEQ(Next, Count)));
  B.SetInsertPoint(Before->getTerminator());
  ReplaceInstWithInst(Before->getTerminator(),
                      BranchInst::Create(Header, First, B.CreateIsNull(Count)));
  for (PHINode &Phi : Header->phis())
    Phi.addIncoming(cast<PHINode>(VMap[&Phi])->getIncomingValueForBlock(Last), Last);
  // The way round is never taken now.
  auto *Round = cast<BranchInst>(Latch->getTerminator());
  if (Round->isUnconditional())
    return (void)changeToUnreachable(Round);
  Round->setCondition(B.getInt1(Round->getSuccessor(0) != Header));
  ConstantFoldTerminator(Latch);
}

void peelEarlyExits(Function &F, Optimizer &Opt) {
  for (bool Changed = true; std::exchange(Changed, false);) {
    Opt.forget(F);
    ScalarEvolution &SE = Opt.get<ScalarEvolutionAnalysis>(F);
    for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
      if (isWorthPeeling(*L, SE)) {
        const SCEV *Count = SE.getBackedgeTakenCount(L);
        Value *Whole =
            makeExpander(SE, "whole")
                .expandCodeFor(Count, Count->getType(), L->getLoopPreheader()->getTerminator());
        peelLastIteration(*L, Whole);
        Opt.canonicalizeLoops(F);
        Changed = true;
        break;
      }
  }
}

} // namespace ebb
