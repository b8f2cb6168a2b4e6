//===- Contraction.cpp - Rounding that is the same in every sweep ---------===//

#include "core/normalize/Contraction.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {

static bool onlyContracts(const Instruction &I) {
  return isa<FPMathOperator>(I) && I.hasAllowContract() && !I.hasAllowReassoc();
}

static void maybeFuse(Instruction &Sum) {
  for (unsigned Side : {0, 1}) {
    auto *Product = dyn_cast<BinaryOperator>(Sum.getOperand(Side));
    if (!Product || Product->getOpcode() != Instruction::FMul || !onlyContracts(*Product) ||
        !Product->hasOneUse() || Product->getParent() != Sum.getParent())
      continue;
    IRBuilder<> B(&Sum);
    B.setFastMathFlags(Sum.getFastMathFlags() & Product->getFastMathFlags());
    Value *Factor = Product->getOperand(1), *Addend = Sum.getOperand(1 - Side);
    if (Value *&Subtracted = Side ? Factor : Addend; Sum.getOpcode() == Instruction::FSub)
      Subtracted = B.CreateFNeg(Subtracted);
    Sum.replaceAllUsesWith(B.CreateIntrinsic(Intrinsic::fmuladd, {Sum.getType()},
                                             {Product->getOperand(0), Factor, Addend}));
    Sum.eraseFromParent();
    Product->eraseFromParent();
    return;
  }
}

void settleContraction(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (is_contained({Instruction::FAdd, Instruction::FSub}, I.getOpcode()) && onlyContracts(I))
      maybeFuse(I);
  for (Instruction &I : instructions(F))
    if (onlyContracts(I))
      I.setHasAllowContract(false);
}

void settleRounding(Function &F) {
  for (StringRef Licence : {"no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math",
                            "approx-func-fp-math", "unsafe-fp-math"})
    F.removeFnAttr(Licence);
  for (Instruction &I : instructions(F))
    if (isa<FPMathOperator>(I)) {
      FastMathFlags Kept;
      Kept.setAllowContract(I.hasAllowContract());
      I.copyFastMathFlags(Kept);
    }
  settleContraction(F);
}

} // namespace ebb
