//===- LongDoubles.cpp - The range of a long double, in a double ----------===//

#include "core/rules/LongDoubles.h"

#include "core/program/Program.h"
#include "core/rules/Math.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {

/// The quotient of any two ordinary numbers is a double. mpi/runtime/numbers.cpp has this too.
static constexpr double LargestOrdinary = 0x1p500;

static bool isLong(const Value *V) { return V->getType()->getScalarType()->isX86_FP80Ty(); }

static Value *emitSize(IRBuilderBase &B, Value *V) {
  return B.CreateUnaryIntrinsic(Intrinsic::fabs, V);
}

/// Whether 0 < Size < Bound.
static Value *emitIsBelow(IRBuilderBase &B, Value *Size, double Bound) {
  return B.CreateAnd(B.CreateFCmpOGT(Size, ConstantFP::get(Size->getType(), 0)),
                     B.CreateFCmpOLT(Size, ConstantFP::get(Size->getType(), Bound)));
}

LongDoubleUnits::LongDoubleUnits(const Program &P) {
  for (const Clone &C : P.clones())
    for (const Instruction &I : instructions(*C.Body))
      Needed |=
          isLong(&I) && (I.getOpcode() == Instruction::FMul || I.getOpcode() == Instruction::FDiv ||
                         (isa<CallBase>(I) && isMathCall(cast<CallBase>(I))));
}

Value *LongDoubleUnits::maybeEmitUnit(IRBuilderBase &B, Value *V) {
  if (!Needed || !isLong(V))
    return nullptr;
  Type *T = V->getType();
  Value *Size = emitSize(B, V);
  Value *Large = B.CreateAnd(B.CreateFCmpOGT(Size, ConstantFP::get(T, LargestOrdinary)),
                             B.CreateFCmpOLT(Size, ConstantFP::getInfinity(T)));
  Value *Extreme = B.CreateOr(Large, emitIsBelow(B, Size, 1 / LargestOrdinary));
  Value *Unit = B.CreateSelect(Extreme, Size, ConstantFP::get(T, 1));
  Emitted.insert(Unit);
  return Unit;
}

/// A result that is exactly zero gives no hint of its scale. If its derivative is too small for a
/// double, a trace of it is kept. That does no harm unless the zero is scaled up again, by a factor
/// that then makes it infinite.
static Value *emitTrace(IRBuilderBase &B, Instruction &I, Value *Factor) {
  constexpr double Least = 1 / (LargestOrdinary * LargestOrdinary);
  Value *Lost = B.CreateAnd(B.CreateFCmpOEQ(&I, ConstantFP::get(I.getType(), 0)),
                            emitIsBelow(B, emitSize(B, Factor), Least));
  return B.CreateSelect(Lost, B.CreateCopySign(ConstantFP::get(I.getType(), Least), Factor),
                        Factor);
}

void LongDoubleUnits::convert(IRBuilderBase &B, Instruction &I, Term &T) {
  bool KeepsUnit = isa<UnaryOperator>(I) || (!Needed && !T.Operand);
  if (!T.isArithmetic() || KeepsUnit || (!isLong(&I) && !isLong(T.Source)))
    return;
  Value *Factor = maybeEmitUnit(B, T.Source);
  for (Value *Next : reverse(T.factors()))
    Factor = Factor ? B.CreateFMul(Factor, Next) : Next;
  if (Value *Unit = maybeEmitUnit(B, &I))
    Factor = emitTrace(B, I, B.CreateFDiv(Factor ? Factor : ConstantFP::get(I.getType(), 1), Unit));
  T.What = Term::Partial;
  T.Operand = B.CreateFPTrunc(Factor, I.getType()->getWithNewType(B.getDoubleTy()));
  T.Inner = nullptr;
}

} // namespace ebb
