//===- Planes.cpp - Which derivatives a value has, and their types --------===//

#include "core/shadow/Planes.h"

#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {

std::optional<Plane> planeOf(const Type *T) {
  T = T->getScalarType();
  if (T->isDoubleTy() || T->isX86_FP80Ty())
    return abi::DoublePlane;
  if (T->isFloatTy())
    return abi::FloatPlane;
  return std::nullopt;
}

Type *realType(Plane P, LLVMContext &Context) {
  return P == abi::FloatPlane ? Type::getFloatTy(Context) : Type::getDoubleTy(Context);
}

PlaneSet planesCarriedBy(const Type *T) {
  if (T->isAggregateType()) {
    PlaneSet Planes;
    for (const Type *Field : T->subtypes())
      Planes |= planesCarriedBy(Field);
    return Planes;
  }
  T = T->getScalarType();
  if (T->isX86_FP80Ty())
    return abi::DoublePlane;
  bool WholeBytes = T->isIntegerTy() && T->getIntegerBitWidth() % 8 == 0;
  return WholeBytes || T->isPointerTy() || T->isFloatingPointTy() ? PlaneSet::all() : PlaneSet();
}

Type *derivativeType(Type *T, Plane P) {
  LLVMContext &Context = T->getContext();
  if (auto *Array = dyn_cast<ArrayType>(T))
    return ArrayType::get(derivativeType(Array->getElementType(), P), Array->getNumElements());
  if (auto *Struct = dyn_cast<StructType>(T)) {
    SmallVector<Type *> Fields;
    for (Type *Field : Struct->elements())
      Fields.push_back(derivativeType(Field, P));
    return StructType::get(Context, Fields);
  }
  if (planeOf(T) == P)
    return T->getWithNewType(realType(P, Context));
  bool Word = T->isPtrOrPtrVectorTy() || T->getScalarType()->isX86_FP80Ty();
  return T->getWithNewType(Type::getIntNTy(Context, Word ? 64 : T->getScalarSizeInBits()));
}

/// Integers that hold whole reals, or else the disjoint pieces of some. Only one piece has the
/// exponent's first byte, which is zero in no real that matters.
static Value *emitSumOfWords(IRBuilderBase &B, Value *X, Value *Y, Plane P) {
  unsigned Width = 8 * realSize(P), Count = X->getType()->getPrimitiveSizeInBits() / Width;
  Type *Words = B.getIntNTy(Width);
  // A copied double may hold two floats. The vectoriser takes no loop that has vectors already.
  if (Count == 2 && X->getType()->isIntegerTy()) {
    auto SumAt = [&](unsigned Shift) {
      auto Half = [&](Value *V) { return B.CreateTrunc(B.CreateLShr(V, Shift), Words); };
      return B.CreateShl(B.CreateZExt(emitSumOfWords(B, Half(X), Half(Y), P), X->getType()), Shift);
    };
    Value *Lower = SumAt(0);
    return B.CreateOr(Lower, SumAt(Width));
  }
  if (Count > 1)
    Words = FixedVectorType::get(Words, Count);
  Type *Reals = Words->getWithNewType(realType(P, B.getContext()));
  Value *First = B.CreateBitCast(X, Words), *Second = B.CreateBitCast(Y, Words);
  Value *Smaller = B.CreateBinaryIntrinsic(Intrinsic::umin, First, Second);
  Value *Overlap = B.CreateOr(B.CreateAnd(First, Second), B.CreateLShr(Smaller, Width - 8));
  Value *Sum = B.CreateFAdd(B.CreateBitCast(X, Reals), B.CreateBitCast(Y, Reals));
  return B.CreateBitCast(B.CreateSelect(B.CreateIsNull(Overlap), B.CreateOr(First, Second),
                                        B.CreateBitCast(Sum, Words)),
                         X->getType());
}

/// A piece of a real can be moved, but not added.
static Value *emitSumOfPieces(IRBuilderBase &B, Value *X, Value *Y) {
  Type *Bytes = FixedVectorType::get(B.getInt8Ty(), X->getType()->getPrimitiveSizeInBits() / 8);
  Value *Collisions = B.CreateAnd(B.CreateIsNotNull(B.CreateBitCast(X, Bytes)),
                                  B.CreateIsNotNull(B.CreateBitCast(Y, Bytes)));
  emitRuntimeCallIf(B, B.CreateOrReduce(Collisions), RuntimeFunction::pieces_collide_, {});
  return B.CreateOr(X, Y);
}

Value *emitSum(IRBuilderBase &B, Value *X, Value *Y, Plane P) {
  auto IsZero = [](Value *V) {
    return !V || (isa<Constant>(V) && cast<Constant>(V)->isNullValue());
  };
  if (IsZero(X))
    return Y ? Y : X;
  if (IsZero(Y))
    return X;
  Type *T = X->getType();
  if (T->isFPOrFPVectorTy())
    return B.CreateFAdd(X, Y);
  if (T->isAggregateType()) {
    Value *Sum = X;
    for (unsigned I = 0, E = T->isArrayTy() ? T->getArrayNumElements() : T->getNumContainedTypes();
         I != E; ++I)
      Sum = B.CreateInsertValue(
          Sum, emitSum(B, B.CreateExtractValue(X, I), B.CreateExtractValue(Y, I), P), I);
    return Sum;
  }
  if (!planesCarriedBy(T))
    return X;
  bool Whole = T->getPrimitiveSizeInBits() % (8 * realSize(P)) == 0;
  return Whole ? emitSumOfWords(B, X, Y, P) : emitSumOfPieces(B, X, Y);
}

Value *emitProduct(IRBuilderBase &B, Value *X, Value *Y) {
  IRBuilderBase::FastMathFlagGuard KeepFlags(B);
  B.getFastMathFlags().setAllowReassoc(false);
  return B.CreateFMul(X, Y);
}

void allowReassociation(IRBuilderBase &B) {
  FastMathFlags Flags;
  Flags.setAllowReassoc();
  Flags.setAllowContract();
  Flags.setNoSignedZeros();
  B.setFastMathFlags(Flags);
}

} // namespace ebb
