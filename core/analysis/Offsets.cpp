//===- Offsets.cpp - How two accesses lie within one array ----------------===//

#include "core/analysis/Offsets.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

#include <numeric>

using namespace llvm;

namespace ebb {

Congruence congruenceOf(const SCEV *S) {
  constexpr unsigned MostBits = 24;
  if (const auto *Number = dyn_cast<SCEVConstant>(S))
    return Number->getAPInt().isSignedIntN(MostBits)
               ? Congruence{Number->getAPInt().getSExtValue(), 0}
               : Congruence();
  if (isa<SCEVMulExpr>(S) && isa<SCEVConstant>(S->operands().front())) {
    Congruence Factor = congruenceOf(S->operands().front());
    return {0, std::gcd(Factor.Residue, Factor.Modulus)};
  }
  if (!isa<SCEVAddExpr, SCEVAddRecExpr>(S))
    return {};
  Congruence Sum = {0, 0};
  for (auto [Index, Part] : enumerate(S->operands())) {
    auto [Residue, Modulus] = congruenceOf(Part);
    bool IsStep = Index && isa<SCEVAddRecExpr>(S);
    Sum = {Sum.Residue + (IsStep ? 0 : Residue),
           std::gcd(std::gcd(Sum.Modulus, Modulus), IsStep ? Residue : 0)};
  }
  return Sum;
}

bool isNear(const SCEV *Distance) {
  constexpr int64_t Near = 1024;
  const auto *Bytes = dyn_cast<SCEVConstant>(Distance);
  return Bytes && Bytes->getAPInt().abs().slt(Near);
}

/// The constant factor of a sum's last term. LLVM sorts the most complex one there.
static APInt leadingFactorOf(const SCEV *S) {
  if (isa<SCEVAddExpr>(S))
    S = S->operands().back();
  const auto *Factor = dyn_cast<SCEVConstant>(isa<SCEVMulExpr>(S) ? S->operands().front() : S);
  return Factor ? Factor->getAPInt() : APInt(S->getType()->getIntegerBitWidth(), 1);
}

/// Whether a distance is a few steps or a fraction of one, give or take a constant.
static bool isFewSteps(const SCEV *Distance, const SCEV *Step, ScalarEvolution &SE) {
  constexpr unsigned Few = 4;
  APInt Above = leadingFactorOf(Distance), Below = leadingFactorOf(Step);
  return Above.abs().ule(Below.abs() * Few) &&
         isa<SCEVConstant>(SE.getMinusSCEV(SE.getMulExpr(Distance, SE.getConstant(Below)),
                                           SE.getMulExpr(Step, SE.getConstant(Above))));
}

bool shareRows(const SCEV *X, const SCEV *Y, const Loop &Nest, ScalarEvolution &SE) {
  const SCEV *Distance = SE.getMinusSCEV(X, Y);
  bool SlidesAlongRow = false;
  for (const auto *Steps = dyn_cast<SCEVAddRecExpr>(Y); Steps && Nest.contains(Steps->getLoop());
       Steps = dyn_cast<SCEVAddRecExpr>(Steps->getStart())) {
    const Loop *L = Steps->getLoop();
    if (const auto *Drift = dyn_cast<SCEVAddRecExpr>(Distance); Drift && Drift->getLoop() == L) {
      Distance = Drift->getStart();
      SlidesAlongRow = L->isInnermost() && (isNear(Distance) || !isa<SCEVConstant>(Distance));
    } else if (!L->isInnermost() &&
               (SlidesAlongRow || isFewSteps(Distance, Steps->getOperand(1), SE))) {
      return true;
    }
  }
  return false;
}

bool takeTurns(const SCEV *X, const SCEV *Y, const Loop &Nest, ScalarEvolution &SE) {
  const SCEV *Distance = SE.getMinusSCEV(X, Y);
  const auto *Steps = dyn_cast<SCEVAddRecExpr>(Y);
  return Steps && !isa<SCEVAddRecExpr>(Distance) && !SE.isLoopInvariant(Distance, &Nest) &&
         SE.isLoopInvariant(Distance, Steps->getLoop());
}

} // namespace ebb
