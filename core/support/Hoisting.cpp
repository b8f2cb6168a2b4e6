//===- Hoisting.cpp - Computing a value earlier ---------------------------===//

#include "core/support/Hoisting.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {

/// Whether a load would read the same at an earlier point of its block.
static bool readsSameAt(Instruction &Point, LoadInst &Load, AAResults &Aliases) {
  return Load.isSimple() && Load.getParent() == Point.getParent() &&
         isGuaranteedToTransferExecutionToSuccessor(Point.getIterator(), Load.getIterator(),
                                                    /*ScanLimit=*/~0U) &&
         !Aliases.canInstructionRangeModRef(Point, Load, MemoryLocation::get(&Load),
                                            ModRefInfo::Mod);
}

bool hoistAbove(Value *V, Instruction &Point, const DominatorTree &Dominators, AAResults *Aliases) {
  if (Dominators.dominates(V, &Point))
    return true;
  auto &I = *cast<Instruction>(V);
  if (isa<PHINode>(I) || !Dominators.dominates(&Point, &I))
    return false;
  bool MayMove = isa<LoadInst>(I) ? Aliases && readsSameAt(Point, cast<LoadInst>(I), *Aliases)
                                  : !I.mayReadFromMemory() && isSafeToSpeculativelyExecute(&I);
  if (!MayMove || !all_of(I.operands(), [&](Value *Operand) {
        return hoistAbove(Operand, Point, Dominators, Aliases);
      }))
    return false;
  I.moveBefore(&Point);
  return true;
}

/// Whether two integers are equal in a block that only `x == y` leads to, by differing as those do.
static bool areEqualIn(BasicBlock &Block, Value *First, Value *Second, ScalarEvolution &SE) {
  BasicBlock *Fork = Block.getSinglePredecessor();
  auto *Branch = Fork ? dyn_cast<BranchInst>(Fork->getTerminator()) : nullptr;
  auto *Test =
      Branch && Branch->isConditional() ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
  if (!Test || !Test->isEquality() || Test->getOperand(0)->getType() != First->getType() ||
      !First->getType()->isIntegerTy() ||
      Branch->getSuccessor(Test->getPredicate() == ICmpInst::ICMP_NE) != &Block)
    return false;
  auto Difference = [&](Value *X, Value *Y) {
    return SE.getMinusSCEV(SE.getSCEV(X), SE.getSCEV(Y));
  };
  Value *X = Test->getOperand(0), *Y = Test->getOperand(1);
  return is_contained({Difference(X, Y), Difference(Y, X)}, Difference(First, Second));
}

static bool hoistIfCommon(PHINode &Join, const DominatorTree &Dominators, ScalarEvolution &SE) {
  if (!Join.getType()->isIntOrPtrTy() || Join.hasConstantValue())
    return false;
  BasicBlock *Fork = Dominators.getNode(Join.getParent())->getIDom()->getBlock();
  auto IsBelowFork = [&](Value *Arm) {
    return isa<Instruction>(Arm) &&
           Dominators.properlyDominates(Fork, cast<Instruction>(Arm)->getParent());
  };
  Instruction *First = nullptr;
  auto IsTwin = [&](Value *Arm) {
    return IsBelowFork(Arm) && cast<Instruction>(Arm)->isIdenticalToWhenDefined(First);
  };
  auto StandsForAll = [&](Value *Candidate) {
    First = cast<Instruction>(Candidate);
    return all_of(Join.incoming_values(), [&](Use &Arm) {
      return IsTwin(Arm) || (isa<BinaryOperator>(First) &&
                             areEqualIn(*Join.getIncomingBlock(Arm), First, Arm, SE));
    });
  };
  if (none_of(make_filter_range(Join.incoming_values(), IsBelowFork), StandsForAll))
    return false;
  auto Twins = to_vector_of<Value *>(make_filter_range(Join.incoming_values(), IsTwin));
  if (!hoistAbove(First, *Fork->getTerminator(), Dominators))
    return false;
  SE.forgetValue(&Join);
  SE.forgetValue(First);
  if (Twins.size() != Join.getNumIncomingValues())
    First->dropPoisonGeneratingFlags();
  for (Value *Arm : Twins) {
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
  auto &SE = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  bool Changed = false;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (PHINode &Phi : make_early_inc_range(Block->phis()))
      Changed |= hoistIfCommon(Phi, Dominators, SE);
  return Changed ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
}

} // namespace ebb
