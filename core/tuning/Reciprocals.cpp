//===- Reciprocals.cpp - Taking partials off the divider ------------------===//

#include "core/tuning/Reciprocals.h"

#include "core/rules/Math.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace ebb {

static bool isWide(const Instruction &I) {
  return I.getType() == FixedVectorType::get(Type::getDoubleTy(I.getContext()), 8);
}

/// A numerator of 1 or 0.5 cannot take the result out of range by more than a bit.
static bool isReciprocal(Instruction &I) {
  return isWide(I) && match(&I, m_FDiv(m_CombineOr(m_FPOne(), m_SpecificFP(0.5)), m_Value())) &&
         I.hasMetadata(LLVMContext::MD_fpmath);
}

static Value *emitReciprocal(IRBuilderBase &B, Value *X) {
  Type *T = X->getType();
  Value *Estimate = B.CreateIntrinsic(T, Intrinsic::x86_avx512_rcp14_pd_512,
                                      {X, Constant::getNullValue(T), B.getInt8(-1)});
  Value *One = ConstantFP::get(T, 1), *Negated = B.CreateFNeg(X), *Better = Estimate;
  // The estimate is exact at zero and at infinity, where a step would make it NaN.
  Value *IsOrdinary = nullptr;
  for (int Step = 0; Step != 2; ++Step) {
    Value *Error = B.CreateIntrinsic(T, Intrinsic::fma, {Negated, Better, One});
    if (!IsOrdinary)
      IsOrdinary = B.CreateFCmpOGT(Error, ConstantFP::get(T, -1));
    Better = B.CreateIntrinsic(T, Intrinsic::fma, {Better, Error, Better});
  }
  return B.CreateSelect(IsOrdinary, Better, Estimate);
}

void estimateReciprocals(Function &F) {
  constexpr size_t OperationsPerDivision = 32;
  if (F.getFnAttribute("prefer-vector-width").getValueAsString() != "512" ||
      !F.getFnAttribute("target-features").getValueAsString().contains("+avx512f"))
    return;
  for (BasicBlock &Block : F) {
    auto Wide = make_filter_range(Block, isWide);
    if (count_if(Wide, isDivisionOrRoot) * OperationsPerDivision < range_size(Wide))
      continue;
    for (Instruction &I : make_early_inc_range(Block))
      if (isReciprocal(I)) {
        IRBuilder<> B(&I);
        I.replaceAllUsesWith(B.CreateFMul(emitReciprocal(B, I.getOperand(1)), I.getOperand(0)));
        I.eraseFromParent();
      }
  }
}

} // namespace ebb
