//===- Powers.cpp - The slope of pow in a vector loop ---------------------===//

#include "core/tuning/Powers.h"

#include "core/support/Runtime.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace PatternMatch;

namespace ebb {

/// By comparisons, since x86 would test a number's class in integer registers.
static Value *emitIsNormal(IRBuilderBase &B, Value *X) {
  Value *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
  auto Bound = [&](double Limit) { return ConstantFP::get(X->getType(), Limit); };
  Value *IsLarge = B.CreateFCmpOGT(Size, Bound(std::numeric_limits<double>::min()));
  return B.CreateAnd(IsLarge, B.CreateFCmpOLT(Size, Bound(std::numeric_limits<double>::max())));
}

void expandLowerPowers(Function &F, const LoopInfo &Loops) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || runtimeCallee(*Call) != RuntimeFunction::lower_power_ ||
        !Loops.getLoopFor(I.getParent()))
      continue;
    IRBuilder<> B(Call);
    Value *X = Call->getArgOperand(0), *Y = Call->getArgOperand(1), *Power = Call->getArgOperand(2);
    Value *Zero = ConstantFP::get(X->getType(), 0), *One = ConstantFP::get(X->getType(), 1);
    Value *IsUsual = emitIsNormal(B, X);
    IsUsual = B.CreateAnd(IsUsual, emitIsNormal(B, Power));
    Value *Usual = B.CreateSelect(IsUsual, B.CreateFDiv(Power, X), One);
    Value *Extreme = B.CreateBinaryIntrinsic(Intrinsic::pow, X,
                                             B.CreateSelect(IsUsual, Zero, B.CreateFSub(Y, One)));
    Call->replaceAllUsesWith(B.CreateFMul(Usual, Extreme));
    Call->eraseFromParent();
  }
}

static bool isOftenZerothPower(Instruction &I) {
  auto MayBeZero = m_CombineOr(m_Select(m_Value(), m_PosZeroFP(), m_Value()),
                               m_Select(m_Value(), m_Value(), m_PosZeroFP()));
  return match(&I, m_Intrinsic<Intrinsic::pow>(m_Value(), MayBeZero));
}

bool skipZerothPowers(Function &F) {
  SmallVector<Instruction *> Powers(
      make_pointer_range(make_filter_range(instructions(F), isOftenZerothPower)));
  for (Instruction *Power : Powers) {
    IRBuilder<> B(Power);
    Type *T = Power->getType();
    Value *IsNeeded = B.CreateFCmpUNE(Power->getOperand(1), ConstantFP::getZero(T));
    if (T->isVectorTy())
      IsNeeded = B.CreateOrReduce(IsNeeded);
    BasicBlock *Fork = Power->getParent();
    Instruction *Rare = SplitBlockAndInsertIfThen(
        IsNeeded, Power, false, MDBuilder(F.getContext()).createUnlikelyBranchWeights());
    PHINode *Result = IRBuilder<>(Power).CreatePHI(T, 2);
    Power->replaceAllUsesWith(Result);
    Power->moveBefore(Rare);
    Result->addIncoming(ConstantFP::get(T, 1), Fork);
    Result->addIncoming(Power, Rare->getParent());
  }
  return !Powers.empty();
}

} // namespace ebb
