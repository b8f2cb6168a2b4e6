//===- LaneOrder.cpp - Vector loops that run backwards --------------------===//

#include "core/tuning/LaneOrder.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

static bool isVector(const Value *V) { return V->getType()->isVectorTy(); }

static bool isReversal(const Instruction &I) {
  return isa<ShuffleVectorInst>(I) && cast<ShuffleVectorInst>(I).isReverse();
}

/// Whether each lane of the result is computed alike, from that lane of the operands.
static bool isLaneWise(const Value *V) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(V))
    return isVector(V) && isTriviallyVectorizable(Call->getIntrinsicID());
  return isVector(V) && !isa<BitCastInst>(V) &&
         isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, PHINode>(V);
}

void orderLanesByAddress(Loop &L) {
  BasicBlock *Body = L.getHeader();
  auto Reads = [](const Instruction &I) { return I.mayReadOrWriteMemory() && isVector(&I); };
  auto Writes = [](const Instruction &I) {
    return I.mayWriteToMemory() && any_of(I.operands(), isVector);
  };
  if (L.getNumBlocks() != 1 ||
      2 * count_if(*Body, isReversal) <= count_if(*Body, Reads) + count_if(*Body, Writes))
    return;

  // The lane-wise instructions of the loop now hold their lanes in the other order. So a vector is
  // turned round wherever it passes between one of those and anything else.
  auto IsTurned = [&](const Value *V) {
    return isLaneWise(V) && cast<Instruction>(V)->getParent() == Body;
  };
  SmallVector<Use *> Crossings;
  for (Instruction &I : make_filter_range(*Body, [&](Instruction &I) { return IsTurned(&I); })) {
    for (Use &Operand : I.operands())
      if (isVector(Operand) && !IsTurned(Operand))
        Crossings.push_back(&Operand);
    for (Use &Result : I.uses())
      if (!IsTurned(Result.getUser()))
        Crossings.push_back(&Result);
  }
  for (Use *Crossing : Crossings) {
    auto *User = cast<Instruction>(Crossing->getUser());
    auto *Phi = dyn_cast<PHINode>(User);
    IRBuilder<> B(Phi ? Phi->getIncomingBlock(*Crossing)->getTerminator() : User);
    Crossing->set(B.CreateVectorReverse(*Crossing));
  }
}

} // namespace ebb
