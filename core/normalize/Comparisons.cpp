//===- Comparisons.cpp - Hiding comparisons from the optimiser ------------===//

#include "core/normalize/Comparisons.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {

/// Tells these fences from the program's own.
static constexpr StringLiteral FenceAttribute = "ebb-hides";

static bool isFence(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call && Call->getIntrinsicID() == Intrinsic::arithmetic_fence &&
         Call->hasFnAttr(FenceAttribute);
}

bool hasNoDerivative(const Value *V) { return isa<Constant, SIToFPInst, UIToFPInst>(V); }

static Value *hide(IRBuilderBase &B, Value *Real) {
  if (hasNoDerivative(Real) || isFence(Real))
    return Real;
  IRBuilderBase::FastMathFlagGuard KeepFlags(B);
  B.clearFastMathFlags();
  CallInst *Fence = B.CreateArithmeticFence(Real, Real->getType());
  Fence->addFnAttr(Attribute::get(B.getContext(), FenceAttribute));
  return Fence;
}

/// The type of the real whose bits an integer evidently is, as in a memcmp of two doubles.
static Type *realBehind(Value *Bits) {
  auto IfFitting = [&](Type *T) {
    bool Fits = T->getPrimitiveSizeInBits() == Bits->getType()->getPrimitiveSizeInBits();
    return Fits && T->isFloatingPointTy() ? T : nullptr;
  };
  if (auto *Cast = dyn_cast<BitCastInst>(Bits))
    return IfFitting(Cast->getSrcTy());
  if (isa<Constant>(Bits) || !Bits->getType()->isIntegerTy())
    return nullptr;
  for (User *U : Bits->users())
    if (isa<BitCastInst>(U) && IfFitting(U->getType()))
      return U->getType();
  if (auto *Load = dyn_cast<LoadInst>(Bits); Load && !isa<ConstantData>(Load->getPointerOperand()))
    for (User *U : Load->getPointerOperand()->users())
      if (isa<LoadInst, StoreInst>(U) && IfFitting(getLoadStoreType(U)))
        return getLoadStoreType(U);
  return nullptr;
}

static void hideBits(IRBuilderBase &B, Use &Operand) {
  Type *Real = realBehind(Operand);
  if (!Real)
    return;
  auto *Cast = dyn_cast<BitCastInst>(Operand);
  Value *Number = Cast ? Cast->getOperand(0) : B.CreateBitCast(Operand, Real);
  if (Value *Hidden = hide(B, Number); Hidden != Number)
    Operand = B.CreateBitCast(Hidden, Operand->getType());
}

/// Whether a minimum or maximum is its second argument. At a tie it is the first.
static Value *emitSecondWins(IRBuilderBase &B, IntrinsicInst &Call) {
  Intrinsic::ID ID = Call.getIntrinsicID();
  bool Greatest = ID == Intrinsic::maxnum || ID == Intrinsic::maximum;
  Value *First = hide(B, Call.getArgOperand(0)), *Second = hide(B, Call.getArgOperand(1));
  auto Beats = Greatest ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT;
  if (Call.hasNoNaNs() && Call.hasNoSignedZeros())
    return B.CreateFCmp(Beats, Second, First);
  if (ID == Intrinsic::maxnum || ID == Intrinsic::minnum) {
    if (auto *Bound = dyn_cast<ConstantFP>(Second); Bound && !Bound->isNaN())
      return B.CreateFCmp(CmpInst::getUnorderedPredicate(Beats), Second, First);
    return B.CreateOr(B.CreateFCmp(Beats, Second, First), B.CreateFCmpUNO(First, First));
  }
  // The other two pass a NaN on and put -0 below +0, so their result has to tell.
  Type *Bits = Call.getType()->getWithNewType(B.getIntNTy(Call.getType()->getScalarSizeInBits()));
  Value *Result = hide(B, B.CreateBinaryIntrinsic(ID, First, Second));
  return B.CreateICmpNE(B.CreateBitCast(Result, Bits), B.CreateBitCast(First, Bits));
}

static void hideKink(IRBuilderBase &B, IntrinsicInst &Call) {
  Value *Selection = nullptr;
  switch (Call.getIntrinsicID()) {
  case Intrinsic::fabs: {
    Value *X = Call.getArgOperand(0);
    if (!Call.hasNoSignedZeros() || hasNoDerivative(X) || isFence(X))
      return Call.setArgOperand(0, hide(B, X));
    // The sign of a zero picks the slope, so where the optimiser may flip it, a zero counts as +0.
    Selection = B.CreateSelect(B.CreateFCmpOLT(hide(B, X), ConstantFP::getZero(X->getType())),
                               B.CreateFNeg(X), X);
    break;
  }
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
  case Intrinsic::minimum:
  case Intrinsic::maximum:
    if (all_of(Call.args(), [](Value *V) { return hasNoDerivative(V) || isFence(V); }))
      return;
    Selection =
        B.CreateSelect(emitSecondWins(B, Call), Call.getArgOperand(1), Call.getArgOperand(0));
    break;
  default:
    return;
  }
  Call.replaceAllUsesWith(Selection);
  Call.eraseFromParent();
}

void hideComparisons(Function &F) {
  // A call through a pointer may turn out to be one of these, and must not become an intrinsic.
  for (StringRef Name : {"fmin", "fminf", "fminl", "fmax", "fmaxf", "fmaxl"})
    if (Function *Extremum = F.getParent()->getFunction(Name))
      Extremum->addFnAttr(Attribute::NoBuiltin);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isa<CmpInst, IntrinsicInst>(I))
      continue;
    IRBuilder<> B(&I);
    if (isa<FPMathOperator>(I))
      B.setFastMathFlags(I.getFastMathFlags());
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      hideKink(B, *Call);
    else if (isa<FCmpInst>(I))
      for (Use &Operand : I.operands())
        Operand = hide(B, Operand);
    else if (cast<ICmpInst>(I).isEquality())
      for (Use &Operand : I.operands())
        hideBits(B, Operand);
  }
}

/// LLVM does not hoist a convergent call, merge it with another block's, or copy its loop.
static void pinAt(Use &Outcome) {
  auto *Test = cast<Instruction>(Outcome);
  IRBuilder<> B(cast<Instruction>(Outcome.getUser()));
  auto Nearby = [&](Instruction *I) {
    return I->getParent() == B.GetInsertBlock() ? I : B.Insert(I->clone());
  };
  Outcome = Test = Nearby(Test);
  B.SetInsertPoint(Test);
  for (Use &Operand : Test->operands())
    if (isFence(Operand))
      cast<CallInst>(Operand = Nearby(cast<Instruction>(Operand)))->setConvergent();
}

void pinEqualities(Function &F) {
  SmallVector<Use *> Outcomes;
  for (Instruction &I : instructions(F))
    if (isa<FCmpInst>(I) && cast<FCmpInst>(I).isEquality() && any_of(I.operands(), isFence))
      for (Use &Outcome : I.uses())
        if (isa<BranchInst, SelectInst, BinaryOperator>(Outcome.getUser()))
          Outcomes.push_back(&Outcome);
  for (Use *Outcome : Outcomes)
    pinAt(*Outcome);
}

bool hasPinnedEqualities(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    return isFence(&I) && cast<CallInst>(I).isConvergent();
  });
}

static bool revealIf(Function &F, function_ref<bool(const Value *)> Harmless) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isFence(&I) && Harmless(I.getOperand(0))) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
      Changed = true;
    }
  return Changed;
}

bool revealConstants(Function &F) { return revealIf(F, hasNoDerivative); }

void revealComparisons(Function &F) {
  if (revealIf(F, [](const Value *) { return true; }))
    for (BasicBlock &Block : F)
      EliminateDuplicatePHINodes(&Block);
}

Value *behindFence(Value *V) {
  while (isFence(V))
    V = cast<Instruction>(V)->getOperand(0);
  return V;
}

Value *behindMagnitude(Value *V) {
  using namespace PatternMatch;
  V = behindFence(V);
  if (Value * X; match(V, m_FAbs(m_Value(X))))
    return behindFence(X);
  auto *Select = dyn_cast<SelectInst>(V);
  auto *Test = Select ? dyn_cast<FCmpInst>(Select->getCondition()) : nullptr;
  if (!Test || Test->getPredicate() != CmpInst::FCMP_OLT ||
      !match(Test->getOperand(1), m_AnyZeroFP()))
    return nullptr;
  Value *Tested = behindFence(Test->getOperand(0));
  return match(V, m_Select(m_Value(), m_FNeg(m_Specific(Tested)), m_Specific(Tested))) ? Tested
                                                                                       : nullptr;
}

} // namespace ebb
