//===- Term.cpp - The linear maps that derivatives are made of ------------===//

#include "core/rules/Term.h"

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

/// In single precision a preaccumulated factor may well overflow where the result does not.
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
  IRBuilderBase::FastMathFlagGuard KeepFlags(B);
  if (How == StrongZeros::ByClamps && isFiniteWithResult(T)) {
    // Two such factors must not be multiplied first.
    B.getFastMathFlags().setAllowReassoc(false);
    Factor = clamp(B, Factor);
    Finite = true;
  }
  if (T.What == Term::Partial && !Finite) {
    // A bit trick scales a real that travels as an integer.
    D = Guarded::seed(B, {B.CreateBitCast(D.resolve(B), Factor->getType())});
    D = {B.CreateFMul(D.Sum, B.CreateSelect(D.IsZero, zeroLike(Factor), Factor))};
  } else if (Factor) {
    D.Sum = B.CreateBitCast(D.Sum, Factor->getType());
    D = Guarded::seed(B, D);
    D = {B.CreateFMul(D.Sum, Factor), D.IsZero, D.Exact && Finite};
  }
  if (T.Negated)
    D.Sum = B.CreateFNeg(D.Sum);
  if (!Result->isFPOrFPVectorTy())
    return {B.CreateBitCast(D.resolve(B), Result)};
  D.Sum = B.CreateFPCast(D.Sum, Result);
  return D;
}

/// Reinterprets a derivative, or else keeps the low bytes of each lane.
static Value *resize(IRBuilderBase &B, Value *D, Type *To) {
  Type *From = D->getType();
  if (From == To || From->getPrimitiveSizeInBits() == To->getPrimitiveSizeInBits())
    return B.CreateBitCast(D, To);
  if (From->isIntOrIntVectorTy() && To->isIntOrIntVectorTy() &&
      From->isVectorTy() == To->isVectorTy())
    return B.CreateZExtOrTrunc(D, To);
  D = B.CreateBitCast(D, B.getIntNTy(From->getPrimitiveSizeInBits()));
  return B.CreateBitCast(B.CreateZExtOrTrunc(D, B.getIntNTy(To->getPrimitiveSizeInBits())), To);
}

static Value *shift(IRBuilderBase &B, Value *D, int Left) {
  return Left == 0 ? D : Left > 0 ? B.CreateShl(D, Left) : B.CreateLShr(D, -Left);
}

static Value *mask(IRBuilderBase &B, Value *D, Value *Mask) {
  return Mask ? B.CreateAnd(D, Mask) : D;
}

static ArrayRef<unsigned> fieldOf(const Instruction &I) {
  return isa<ExtractValueInst>(I) ? cast<ExtractValueInst>(I).getIndices()
                                  : cast<InsertValueInst>(I).getIndices();
}

static Value *extract(IRBuilderBase &B, Value *Whole, const Instruction &I, Value *Lane) {
  return Lane ? B.CreateExtractElement(Whole, Lane) : B.CreateExtractValue(Whole, fieldOf(I));
}

static Value *insert(IRBuilderBase &B, Value *Whole, Value *Part, const Instruction &I,
                     Value *Lane) {
  return Lane ? B.CreateInsertElement(Whole, Part, Lane)
              : B.CreateInsertValue(Whole, Part, fieldOf(I));
}

/// For each lane of a shufflevector's result, the lane of the term's source, or else -1.
static SmallVector<int> sourceLanes(const Term &T, const Instruction &I) {
  int Width = cast<FixedVectorType>(T.Source->getType())->getNumElements();
  SmallVector<int> Lanes;
  for (int Lane : cast<ShuffleVectorInst>(I).getShuffleMask())
    Lanes.push_back(Lane >= 0 && Lane / Width == T.Shift ? Lane % Width : -1);
  return Lanes;
}

/// A shuffle in which lane -1 is zero.
static Value *gather(IRBuilderBase &B, Value *D, SmallVector<int> Lanes) {
  int Width = cast<FixedVectorType>(D->getType())->getNumElements();
  std::replace(Lanes.begin(), Lanes.end(), -1, Width);
  return B.CreateShuffleVector(D, zeroLike(D), Lanes);
}

/// The transpose of gather. A lane that was taken n times takes n rounds.
static Value *scatter(IRBuilderBase &B, Value *D, ArrayRef<int> Lanes, Type *Result, Plane P) {
  SmallVector<SmallVector<int>> Rounds;
  for (auto [From, To] : enumerate(Lanes)) {
    if (To < 0)
      continue;
    auto *Free = find_if(Rounds, [&, To = To](ArrayRef<int> Round) { return Round[To] < 0; });
    if (Free == Rounds.end())
      Free = &Rounds.emplace_back(cast<FixedVectorType>(Result)->getNumElements(), -1);
    (*Free)[To] = From;
  }
  Value *Sum = Constant::getNullValue(Result);
  for (const SmallVector<int> &Round : Rounds)
    Sum = emitSum(B, Sum, gather(B, D, Round), P);
  return Sum;
}

static Value *move(IRBuilderBase &B, const Term &T, const Instruction &I, Value *D, Value *Operand,
                   Plane P, bool Transposed) {
  Type *Result = derivativeType(Transposed ? T.Source->getType() : I.getType(), P);
  Value *Zero = Constant::getNullValue(Result);
  switch (T.What) {
  case Term::Bytes:
    return Transposed ? resize(B, shift(B, mask(B, D, T.Mask), -T.Shift), Result)
                      : mask(B, shift(B, resize(B, D, Result), T.Shift), T.Mask);
  case Term::Swapped:
    return B.CreateUnaryIntrinsic(Intrinsic::bswap, D);
  case Term::When:
    return B.CreateSelect(Operand, D, Zero);
  case Term::Unless:
    return B.CreateSelect(Operand, Zero, D);
  case Term::Extract:
    return Transposed ? insert(B, Zero, D, I, Operand) : extract(B, D, I, Operand);
  case Term::Insert:
    return Transposed ? extract(B, D, I, Operand) : insert(B, Zero, D, I, Operand);
  case Term::Erase:
    return insert(B, D, extract(B, Zero, I, Operand ? B.getInt32(0) : nullptr), I, Operand);
  case Term::Shuffle:
    return Transposed ? scatter(B, D, sourceLanes(T, I), Result, P)
                      : gather(B, D, sourceLanes(T, I));
  default:
    llvm_unreachable("not a move");
  }
}

/// The sources of an instruction share no guard. But several products can share one on the result,
/// by being dropped where that is infinite. The largest double counts as such, since x86 would test
/// for exactly infinity in integer registers.
Value *applyTerms(IRBuilderBase &B, Instruction &I,
                  ArrayRef<std::pair<const Term *, Value *>> Sources, Plane P) {
  Type *Result = derivativeType(I.getType(), P);
  bool GuardsResult =
      I.getType()->getScalarType()->isDoubleTy() &&
      count_if(Sources, [](const auto &S) { return isFiniteWithResult(*S.first); }) > 1;
  Value *Sum = nullptr, *Products = nullptr;
  for (auto [T, D] : Sources)
    if (!T->isArithmetic())
      Sum = emitSum(B, Sum, move(B, *T, I, D, T->Operand, P, /*Transposed=*/false), P);
    else if (GuardsResult && isFiniteWithResult(*T))
      Products =
          emitSum(B, Products, B.CreateFMul(T->Negated ? B.CreateFNeg(D) : D, T->Operand), P);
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
  return {move(B, T, I, D.resolve(B), Operand, P, /*Transposed=*/true)};
}

} // namespace ebb
