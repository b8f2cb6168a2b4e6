//===- Shifts.cpp - Branches that only add to a real ----------------------===//

#include "core/normalize/Shifts.h"

#include "core/support/Optimizer.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace ebb {

/// Sums of anything else are left to their branches, which the reverse sweep may skip.
static bool isFixedIn(const Value *Amount, const Loop &L) {
  return L.isLoopInvariant(Amount) ||
         (isa<LoadInst>(Amount) && L.hasLoopInvariantOperands(cast<LoadInst>(Amount)));
}

static bool isShiftOf(Value *Sum, Value *Real, const Loop &L) {
  Value *Amount;
  return match(Sum, m_OneUse(m_CombineOr(m_c_FAdd(m_Specific(Real), m_Value(Amount)),
                                         m_FSub(m_Specific(Real), m_Value(Amount))))) &&
         isFixedIn(Amount, L);
}

/// The real that a phi takes as it is on some way, and shifted on all the others.
static Value *findShifted(PHINode &Join, const Loop &L) {
  if (!Join.getType()->isFloatingPointTy() || Join.hasConstantValue())
    return nullptr;
  for (Value *Real : Join.incoming_values())
    if (all_of(Join.incoming_values(),
               [&](Value *Arm) { return Arm == Real || isShiftOf(Arm, Real, L); }))
      return Real;
  return nullptr;
}

static void factorOut(PHINode &Join, Value &Real) {
  for (Use &Arm : Join.incoming_values()) {
    if (Arm == &Real) {
      Arm = ConstantFP::getNegativeZero(Join.getType());
      continue;
    }
    auto *Sum = cast<Instruction>(Arm);
    Value *Amount = Sum->getOperand(Sum->getOperand(0) == &Real);
    Arm = Sum->getOpcode() == Instruction::FSub ? IRBuilder<>(Sum).CreateFNeg(Amount) : Amount;
    Sum->eraseFromParent();
  }
  Join.copyFastMathFlags(FastMathFlags());
  auto *Shifted =
      BinaryOperator::CreateFAdd(&Real, &Real, "", Join.getParent()->getFirstInsertionPt());
  Join.replaceAllUsesWith(Shifted);
  Shifted->setOperand(1, &Join);
}

void factorOutShifts(Function &F, Optimizer &Opt) {
  Opt.forget(F);
  const LoopInfo &Loops = Opt.get<LoopAnalysis>(F);
  for (BasicBlock &Block : F)
    if (const Loop *L = Loops.getLoopFor(&Block); L && L->getHeader() != &Block)
      for (PHINode &Join : Block.phis())
        if (Value *Real = findShifted(Join, *L))
          factorOut(Join, *Real);
  Opt.forget(F);
}

} // namespace ebb
