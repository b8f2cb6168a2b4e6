//===- Rounding.cpp - How far an instruction may round --------------------===//

#include "core/rules/Rounding.h"

#include "core/rules/Math.h"
#include "core/shadow/Planes.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;

namespace ebb {

/// In units of roundoff. An operation that is rounded correctly has 1, and libm is trusted to
/// within two units in the last place.
static unsigned relativeErrorOf(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return !isMathCall(*Call) ? 0
                              : StringSwitch<unsigned>(mathName(*Call))
                                    .Cases("sqrt", "fma", "fmuladd", "fdim", 1)
                                    .Cases("fmod", "remainder", "drem", 0)
                                    .Cases("ldexp", "scalbn", "scalbln", 0)
                                    .Case("powi", 4)
                                    .Default(isCheapMathCall(*Call) ? 0 : 4);
  if (isa<SIToFPInst, UIToFPInst>(I))
    return static_cast<int>(I.getOperand(0)->getType()->getScalarSizeInBits()) >
           I.getType()->getFPMantissaWidth();
  return isa<FPTruncInst, AtomicRMWInst>(I) ||
         (isa<BinaryOperator>(I) && I.getOpcode() != Instruction::FRem);
}

static bool roundsItsProduct(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::fmuladd &&
         (I.getType()->isX86_FP80Ty() ||
          !I.getFunction()->getFnAttribute("target-features").getValueAsString().contains("+fma"));
}

Value *maybeEmitRoundingBound(IRBuilderBase &B, Instruction &I, Value *Unit) {
  unsigned Units = planeOf(I.getType()) ? relativeErrorOf(I) : 0;
  if (!Units)
    return nullptr;
  Type *Doubles = I.getType()->getWithNewType(B.getDoubleTy());
  auto Magnitude = [&](Value *V) {
    return B.CreateUnaryIntrinsic(Intrinsic::fabs,
                                  B.CreateFPCast(Unit ? B.CreateFDiv(V, Unit) : V, Doubles));
  };
  Value *Size = Magnitude(&I);
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    Size = B.CreateFAdd(Size, Magnitude(Update->getValOperand()));
  if (roundsItsProduct(I))
    Size = B.CreateFAdd(Size, Magnitude(B.CreateFMul(I.getOperand(0), I.getOperand(1))));
  return B.CreateFMul(
      Size, ConstantFP::get(Doubles, std::ldexp(Units, -I.getType()->getFPMantissaWidth())));
}

} // namespace ebb
