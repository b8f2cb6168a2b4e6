//===- Moves.cpp - Terms that move a derivative's bytes -------------------===//

#include "core/rules/Moves.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ebb {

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
  return B.CreateShuffleVector(D, Constant::getNullValue(D->getType()), Lanes);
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

Value *applyMove(IRBuilderBase &B, const Term &T, const Instruction &I, Value *D, Plane P,
                 bool Transposed) {
  Type *Result = derivativeType(Transposed ? T.Source->getType() : I.getType(), P);
  Value *Zero = Constant::getNullValue(Result), *Operand = T.Operand;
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

} // namespace ebb
