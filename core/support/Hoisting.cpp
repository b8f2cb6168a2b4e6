//===- Hoisting.cpp - Computing a value earlier ---------------------------===//

#include "core/support/Hoisting.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {

bool hoistAbove(Value *V, Instruction &Point, const DominatorTree &Dominators) {
  if (Dominators.dominates(V, &Point))
    return true;
  auto &I = *cast<Instruction>(V);
  if (isa<PHINode>(I) || I.mayReadFromMemory() || !isSafeToSpeculativelyExecute(&I) ||
      !Dominators.dominates(&Point, &I) ||
      !all_of(I.operands(), [&](Value *Operand) { return hoistAbove(Operand, Point, Dominators); }))
    return false;
  I.moveBefore(&Point);
  return true;
}

static bool hoistIfCommon(PHINode &Join, const DominatorTree &Dominators) {
  auto *First = dyn_cast<Instruction>(Join.getIncomingValue(0));
  auto IsSame = [&](Value *Arm) {
    return isa<Instruction>(Arm) && cast<Instruction>(Arm)->isIdenticalToWhenDefined(First);
  };
  if (!First || !First->getType()->isIntOrPtrTy() || Join.hasConstantValue() ||
      !all_of(Join.incoming_values(), IsSame))
    return false;
  BasicBlock *Fork = Dominators.getNode(Join.getParent())->getIDom()->getBlock();
  auto IsBelowFork = [&](Value *Arm) {
    return Dominators.properlyDominates(Fork, cast<Instruction>(Arm)->getParent());
  };
  if (!all_of(Join.incoming_values(), IsBelowFork) ||
      !hoistAbove(First, *Fork->getTerminator(), Dominators))
    return false;
  for (Value *Arm : Join.incoming_values()) {
    First->andIRFlags(Arm);
    if (Arm != First)
      Arm->replaceAllUsesWith(First);
  }
  Join.replaceAllUsesWith(First);
  Join.eraseFromParent();
  return true;
}

PreservedAnalyses HoistCommonIndicesPass::run(Function &F, FunctionAnalysisManager &Analyses) {
  const auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  bool Changed = false;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (PHINode &Phi : make_early_inc_range(Block->phis()))
      Changed |= hoistIfCommon(Phi, Dominators);
  return Changed ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
}

} // namespace ebb
