//===- Term.cpp - The linear maps that derivatives are made of ------------===//

#include "core/rules/Term.h"

#include "core/rules/Math.h"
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

/// In single precision a reciprocal may well overflow where its quotient does not.
bool Term::isFiniteWithResult() const {
  return What == Product && varies() && Operand->getType()->getScalarType()->isDoubleTy();
}

SmallVector<Value *, 2> Term::factors() const {
  SmallVector<Value *, 2> Factors;
  for (Value *Factor : {Operand, Inner})
    if (Factor && isArithmetic())
      Factors.push_back(Factor);
  return Factors;
}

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

static Constant *largestLike(Value *V, bool Negative = false) {
  const fltSemantics &Format = V->getType()->getScalarType()->getFltSemantics();
  return ConstantFP::get(V->getType(), APFloat::getLargest(Format, Negative));
}

static Value *clamp(IRBuilderBase &B, Value *V) {
  Value *Most = largestLike(V), *Least = largestLike(V, /*Negative=*/true);
  V = B.CreateSelect(B.CreateFCmpOLT(V, Most), V, Most);
  return B.CreateSelect(B.CreateFCmpOGT(V, Least), V, Least);
}

/// Drops a derivative where its factor is zero, if it may be infinite.
static Value *absorb(IRBuilderBase &B, const Term &T, Value *D, bool Transposed) {
  if (!(Transposed ? T.InfiniteAdjoint : T.InfiniteTangent) ||
      PatternMatch::match(T.Operand, PatternMatch::m_NonZeroFP()))
    return D;
  if (Transposed || !T.Inner)
    return B.CreateSelect(B.CreateFCmpOEQ(T.Operand, zeroLike(D)), zeroLike(D), D);
  // A divisor's tangent overflows a little before the divisor does. By then the slope has vanished.
  Value *Vanishes = B.CreateFCmpOEQ(emitProduct(B, T.Operand, T.Inner), zeroLike(D));
  Value *Overflows = B.CreateFCmpUGE(B.CreateUnaryIntrinsic(Intrinsic::fabs, D), largestLike(D));
  return B.CreateSelect(B.CreateAnd(Vanishes, Overflows), zeroLike(D), D);
}

/// The same value, but no product that LLVM could regroup with the next. Leaving out the flag that
/// allows this is not enough, since a product inherits the flags of a difference that it stands in.
static Value *seal(IRBuilderBase &B, Value *D) {
  using namespace PatternMatch;
  Value *X, *Y;
  if (match(D, m_FNeg(m_FMul(m_Value(X), m_Value(Y)))))
    X = B.CreateFNeg(X);
  else if (!match(D, m_FMul(m_Value(X), m_Value(Y))))
    return D;
  IRBuilderBase::FastMathFlagGuard KeepFlags(B);
  B.clearFastMathFlags();
  return B.CreateIntrinsic(Intrinsic::fmuladd, {D->getType()}, {X, Y, zeroLike(D)});
}

/// Multiplies a derivative that has the type of the term's factors by them.
static Guarded multiply(IRBuilderBase &B, const Term &T, const Instruction &I, Guarded D,
                        bool Transposed, StrongZeros How) {
  bool Finite = PatternMatch::match(T.Operand, PatternMatch::m_Finite());
  if (T.What == Term::Partial && (T.Inner || !Finite)) {
    // A guard from further up knows nothing of the zeros that factors have made since.
    D = Guarded::seed(B, {D.resolve(B)});
    Value *Sum = absorb(B, T, D.Sum, Transposed);
    // A root's slope makes no zero that matters, so the products under it can share its guard.
    if (!T.Inner && How == StrongZeros::ByGuards && isDivisionOrRoot(I))
      return {emitProduct(B, Sum, T.Operand), D.IsZero, /*Exact=*/false};
    if (!T.Inner)
      return {emitProduct(B, Sum, B.CreateSelect(D.IsZero, zeroLike(Sum), T.Operand))};
    Sum = seal(B, emitProduct(B, seal(B, Sum), Transposed ? T.Operand : T.Inner));
    Sum = emitProduct(B, Sum, Transposed ? T.Inner : T.Operand);
    return {B.CreateSelect(D.IsZero, zeroLike(Sum), Sum)};
  }
  bool Clamps = How == StrongZeros::ByClamps && T.isFiniteWithResult();
  D = Guarded::seed(B, D);
  Value *Sum = absorb(B, T, D.Sum, Transposed);
  return {emitProduct(B, Sum, Clamps ? clamp(B, T.Operand) : T.Operand), D.IsZero,
          D.Exact && (Finite || Clamps)};
}

/// Scaling is its own transpose, but for the order of the factors.
static Guarded scale(IRBuilderBase &B, const Term &T, const Instruction &I, Guarded D, Plane P,
                     bool Transposed, StrongZeros How) {
  Type *Result = derivativeType(Transposed ? T.Source->getType() : I.getType(), P);
  if (T.Operand) {
    // A bit trick scales a real that travels as an integer.
    Type *Reals = T.Operand->getType();
    D.Sum = D.Sum->getType()->isFPOrFPVectorTy() ? B.CreateFPCast(D.Sum, Reals)
                                                 : B.CreateBitCast(D.Sum, Reals);
    // Two factors together are apt to leave the range if they are floats or reciprocals.
    if (Reals->getScalarType()->isFloatTy() || I.getOpcode() == Instruction::FDiv)
      D.Sum = seal(B, D.Sum);
    D = multiply(B, T, I, D, Transposed, How);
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
  bool GuardsResult =
      How == StrongZeros::ByGuards && I.getType()->getScalarType()->isDoubleTy() &&
      count_if(Sources, [](const auto &S) { return S.first->isFiniteWithResult(); }) > 1;
  Value *Sum = nullptr, *Products = nullptr;
  for (auto [T, D] : Sources)
    if (!T->isArithmetic()) {
      Sum = emitSum(B, Sum, applyMove(B, *T, I, D, P, /*Transposed=*/false), P);
    } else if (GuardsResult && T->isFiniteWithResult()) {
      D = absorb(B, *T, T->Negated ? B.CreateFNeg(D) : D, /*Transposed=*/false);
      Products = emitSum(B, Products, emitProduct(B, D, T->Operand), P);
    } else {
      Guarded Share = scale(B, *T, I, {D}, P, /*Transposed=*/false, StrongZeros::ByClamps);
      Sum = emitSum(B, Sum, Share.resolve(B), P);
    }
  if (!Products)
    return Sum;
  Value *Infinite = B.CreateFCmpOGE(B.CreateUnaryIntrinsic(Intrinsic::fabs, &I), largestLike(&I));
  return emitSum(B, Sum, B.CreateSelect(Infinite, zeroLike(Products), Products), P);
}

Guarded applyTransposed(IRBuilderBase &B, const Term &T, const Instruction &I, Guarded D, Plane P,
                        StrongZeros How) {
  if (T.isArithmetic())
    return scale(B, T, I, D, P, /*Transposed=*/true, How);
  return {applyMove(B, T, I, D.resolve(B), P, /*Transposed=*/true)};
}

} // namespace ebb
