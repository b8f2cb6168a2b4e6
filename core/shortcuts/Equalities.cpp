//===- Equalities.cpp - What leads a choice to its short way --------------===//

#include "core/shortcuts/Equalities.h"

#include "core/normalize/Comparisons.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb {
namespace {

/// Conditions are shared, so a walk through them that had no end could take exponential time.
constexpr unsigned MostDepth = 6;

/// If a number is a sum of magnitudes or of squares, adds the parts that make it zero.
bool collectPartsOfNorm(Value *V, SmallVectorImpl<Value *> &Parts, unsigned Depth = 0) {
  Value *X = behindMagnitude(V), *Y;
  V = behindFence(V);
  if (X || match(V, m_FMul(m_Value(X), m_Deferred(X))))
    return Parts.push_back(X), true;
  if (Depth++ == MostDepth)
    return false;
  if (match(V, m_Intrinsic<Intrinsic::fmuladd>(m_Value(X), m_Deferred(X), m_Value(Y))))
    return Parts.push_back(X), collectPartsOfNorm(Y, Parts, Depth);
  return match(V, m_FAdd(m_Value(X), m_Value(Y))) && collectPartsOfNorm(X, Parts, Depth) &&
         collectPartsOfNorm(Y, Parts, Depth);
}

void collectFromComparison(FCmpInst &Test, bool Truth, SmallVectorImpl<Equality> &Found) {
  auto Relation =
      CmpInst::getOrderedPredicate(Truth ? Test.getPredicate() : Test.getInversePredicate());
  Value *Variable = behindFence(Test.getOperand(0)), *Special = behindFence(Test.getOperand(1));
  if (hasNoDerivative(Variable)) {
    std::swap(Variable, Special);
    Relation = CmpInst::getSwappedPredicate(Relation);
  }
  if (hasNoDerivative(Variable) || Variable == Special || match(Special, m_Inf()))
    return;
  SmallVector<Value *> Parts;
  if (match(Special, m_AnyZeroFP()) && collectPartsOfNorm(Variable, Parts) &&
      (Relation == CmpInst::FCMP_OEQ || Relation == CmpInst::FCMP_OLE)) {
    for (Value *Part : Parts)
      if (!isa<Constant>(Part))
        Found.push_back({Part, Special});
  } else if (Relation == CmpInst::FCMP_OEQ) {
    Found.push_back({Variable, Special});
  }
}

/// Calls back with the parts of a condition, of which either all or any must have their value.
void forEachPart(Value *V, bool Truth, bool All, function_ref<void(Value *, bool)> Visit,
                 unsigned Depth = 0) {
  Value *X, *Y;
  if (Depth++ == MostDepth)
    return Visit(V, Truth);
  if (match(V, m_Not(m_Value(X))))
    return forEachPart(X, !Truth, All, Visit, Depth);
  if (match(V, m_Freeze(m_Value(X))))
    return forEachPart(X, Truth, All, Visit, Depth);
  if (Truth == All ? !match(V, m_LogicalAnd(m_Value(X), m_Value(Y)))
                   : !match(V, m_LogicalOr(m_Value(X), m_Value(Y))))
    return Visit(V, Truth);
  forEachPart(X, Truth, All, Visit, Depth);
  forEachPart(Y, Truth, All, Visit, Depth);
}

void collectEqualities(Value *Condition, bool Truth, SmallVectorImpl<Equality> &Found) {
  forEachPart(Condition, Truth, /*All=*/true, [&](Value *Part, bool PartTruth) {
    if (auto *Test = dyn_cast<FCmpInst>(Part))
      collectFromComparison(*Test, PartTruth, Found);
  });
}

} // namespace

Value *Reason::emitApplies(IRBuilderBase &B) const {
  // The second half of `a || b` may be poison when the first holds.
  Value *Frozen = B.CreateFreeze(Condition);
  return Truth ? Frozen : B.CreateNot(Frozen);
}

Value *Reason::emitEqualitiesHold(IRBuilderBase &B) const {
  Value *All = B.getTrue();
  for (const Equality &Each : Equalities)
    All = B.CreateAnd(B.CreateFCmpOEQ(Each.Variable, Each.Special), All);
  return B.CreateFreeze(All);
}

Value *conditionOf(Instruction &Choice) {
  if (auto *Branch = dyn_cast<BranchInst>(&Choice); Branch && Branch->isConditional())
    return Branch->getCondition();
  auto *Select = dyn_cast<SelectInst>(&Choice);
  return Select && Select->getType()->isFloatingPointTy() ? Select->getCondition() : nullptr;
}

SmallVector<Reason> findReasons(Value *Condition, bool Truth) {
  SmallVector<Reason> Reasons;
  forEachPart(Condition, Truth, /*All=*/false, [&](Value *Part, bool PartTruth) {
    Reasons.push_back({Part, PartTruth, {}});
    collectEqualities(Part, PartTruth, Reasons.back().Equalities);
  });
  return Reasons;
}

SmallVector<Equality, 2> findEarlierEqualities(Instruction &Choice,
                                               const DominatorTree &Dominators) {
  SmallVector<Equality, 2> Found;
  const DomTreeNode *Node = Dominators.getNode(Choice.getParent())->getIDom();
  for (unsigned Depth = 0; Node && Depth != MostDepth; Node = Node->getIDom(), ++Depth) {
    Instruction &Earlier = *Node->getBlock()->getTerminator();
    if (Value *Condition = conditionOf(Earlier))
      for (bool Truth : {true, false})
        if (Dominators.dominates({Node->getBlock(), Earlier.getSuccessor(!Truth)},
                                 Choice.getParent()))
          collectEqualities(Condition, Truth, Found);
  }
  return Found;
}

} // namespace ebb
