//===- Term.cpp - The linear maps that derivatives are made of ------------===//

#include "core/rules/Term.h"

#include "core/rules/Moves.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace ebb {

Term arithmeticTerm(Term::Kind What, Value *Source, const Instruction &Result, Value *Factor,
                    bool Negated) {
  return {.What = What,
          .Source = Source,
          .Operand = Factor,
          .Negated = Negated,
          .From = *planeOf(Source->getType()),
          .To = *planeOf(Result.getType())};
}

bool Term::varies() const { return isArithmetic() && Operand && !isa<Constant>(Operand); }

static Value *zeroLike(Value *V) { return Constant::getNullValue(V->getType()); }

Guarded Guarded::seed(IRBuilderBase &B, Guarded D) {
  if (!D.IsZero && D.Sum->getType()->isFPOrFPVectorTy())
    D.IsZero = B.CreateFCmpOEQ(D.Sum, zeroLike(D.Sum));
  return D;
}

Guarded Guarded::add(IRBuilderBase &B, Guarded X, Guarded Y, Plane P) {
  if (!X.Sum || !Y.Sum)
    return X.Sum ? X : Y;
  if (X.IsZero == Y.IsZero)
    return {emitSum(B, X.Sum, Y.Sum, P), X.IsZero, X.Exact && Y.Exact};
  Value *First = X.resolve(B);
  return {emitSum(B, First, Y.resolve(B), P)};
}

Value *Guarded::resolve(IRBuilderBase &B) const {
  return Exact ? Sum : B.CreateSelect(IsZero, zeroLike(Sum), Sum);
}

/// In single precision a reciprocal may well overflow where its quotient does not.
static bool isFiniteWithResult(const Term &T) {
  return T.What == Term::Product && T.varies() &&
         T.Operand->getType()->getScalarType()->isDoubleTy();
}

static Constant *largestLike(Value *V, double Sign = 1) {
  return ConstantFP::get(V->getType(), Sign * std::numeric_limits<double>::max());
}

static Value *clamp(IRBuilderBase &B, Value *V) {
  V = B.CreateSelect(B.CreateFCmpOLT(V, largestLike(V)), V, largestLike(V));
  return B.CreateSelect(B.CreateFCmpOGT(V, largestLike(V, -1)), V, largestLike(V, -1));
}

/// Scaling is its own transpose.
static Guarded scale(IRBuilderBase &B, const Term &T, Guarded D, Value *Factor, Type *Result,
                     StrongZeros How) {
  bool Finite = !Factor || PatternMatch::match(Factor, PatternMatch::m_Finite());
  if (How == StrongZeros::ByClamps && isFiniteWithResult(T)) {
    Factor = clamp(B, Factor);
    Finite = true;
  }
  if (T.What == Term::Partial && !Finite) {
    // A bit trick scales a real that travels as an integer.
    D = Guarded::seed(B, {B.CreateBitCast(D.resolve(B), Factor->getType())});
    D = {emitProduct(B, D.Sum, B.CreateSelect(D.IsZero, zeroLike(Factor), Factor))};
  } else if (Factor) {
    D.Sum = B.CreateBitCast(D.Sum, Factor->getType());
    D = Guarded::seed(B, D);
    D = {emitProduct(B, D.Sum, Factor), D.IsZero, D.Exact && Finite};
  }
  if (T.Negated)
    D.Sum = B.CreateFNeg(D.Sum);
  if (!Result->isFPOrFPVectorTy())
    return {B.CreateBitCast(D.resolve(B), Result)};
  D.Sum = B.CreateFPCast(D.Sum, Result);
  return D;
}

/// The sources of an instruction share no guard. But several products can share one on the result,
/// by being dropped where that is infinite. The largest double counts as such, since x86 would test
/// for exactly infinity in integer registers.
Value *applyTerms(IRBuilderBase &B, Instruction &I,
                  ArrayRef<std::pair<const Term *, Value *>> Sources, Plane P, StrongZeros How) {
  Type *Result = derivativeType(I.getType(), P);
  bool GuardsResult =
      How == StrongZeros::ByGuards && I.getType()->getScalarType()->isDoubleTy() &&
      count_if(Sources, [](const auto &S) { return isFiniteWithResult(*S.first); }) > 1;
  Value *Sum = nullptr, *Products = nullptr;
  for (auto [T, D] : Sources)
    if (!T->isArithmetic())
      Sum = emitSum(B, Sum, applyMove(B, *T, I, D, T->Operand, P, /*Transposed=*/false), P);
    else if (GuardsResult && isFiniteWithResult(*T))
      Products =
          emitSum(B, Products, emitProduct(B, T->Negated ? B.CreateFNeg(D) : D, T->Operand), P);
    else
      Sum = emitSum(B, Sum, scale(B, *T, {D}, T->Operand, Result, StrongZeros::ByClamps).resolve(B),
                    P);
  if (!Products)
    return Sum;
  Value *Infinite = B.CreateFCmpOGE(B.CreateUnaryIntrinsic(Intrinsic::fabs, &I), largestLike(&I));
  return emitSum(B, Sum, B.CreateSelect(Infinite, zeroLike(Products), Products), P);
}

Guarded applyTransposed(IRBuilderBase &B, const Term &T, const Instruction &I, Guarded D,
                        Value *Operand, Plane P, StrongZeros How) {
  if (T.isArithmetic())
    return scale(B, T, D, Operand, derivativeType(T.Source->getType(), P), How);
  return {applyMove(B, T, I, D.resolve(B), Operand, P, /*Transposed=*/true)};
}

} // namespace ebb
