//===- Bits.cpp - Integer instructions on reals in transit ----------------===//
//
// Integer code does two things to reals. It *moves* them, to pack a struct into registers, and then
// the derivative's bytes move alike. Or it plays a *trick*, with masks on the sign, the exponent or
// the mantissa.
//
// Between two powers of two a real is linear in its bit pattern. So a trick z = f(x), a tree of
// integer instructions, has the derivative
//
//   (slope of z's bits in x's bits) * unit(z) / unit(x),   with unit(v) = sign(v) * 2^exponent(v).
//
// The slope is probed at run time, by evaluating the tree again with one bit of x's mantissa
// flipped. That also covers masks that only exist at run time.
//
//===----------------------------------------------------------------------===//

#include "core/rules/Bits.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb {
namespace {

/// Widens a set of bits to the aligned groups of `Unit` bits that lie wholly in it.
APInt wholeUnits(const APInt &Bits, unsigned Unit) {
  APInt Result = APInt::getZero(Bits.getBitWidth());
  for (unsigned At = 0; At + Unit <= Bits.getBitWidth(); At += Unit)
    if (Bits.extractBits(Unit, At).isAllOnes())
      Result.setBits(At, At + Unit);
  return Result;
}

/// The bits of an operand that a binary operator passes on unchanged, in whole bytes where it only
/// packs or unpacks, and otherwise in whole floats.
APInt passedBits(const BinaryOperator &I, unsigned Index) {
  const DataLayout &DL = I.getDataLayout();
  KnownBits Own = computeKnownBits(I.getOperand(Index), DL);
  KnownBits Other = computeKnownBits(I.getOperand(1 - Index), DL);
  APInt Neutral = I.getOpcode() == Instruction::And ? Other.One : Other.Zero;
  if (I.getOpcode() == Instruction::Add)
    return wholeUnits(APInt::getLowBitsSet(Neutral.getBitWidth(), Neutral.countr_one()), 32);
  APInt Void = wholeUnits(I.getOpcode() == Instruction::And ? Other.Zero : Own.Zero, 8);
  return wholeUnits(Neutral, (wholeUnits(Neutral, 8) | Void).isAllOnes() ? 8 : 32) & ~Void;
}

Terms moveTerms(Instruction &I) {
  auto Shifted = [](Value *Source, int Left) -> Term {
    return {.What = Term::Bytes, .Source = Source, .Shift = Left};
  };
  Value *X, *Y;
  const APInt *Amount;
  int Width = I.getType()->getScalarSizeInBits();
  auto ByBytes = [&] { return Amount->ult(Width) && Amount->urem(8) == 0 && !Amount->isZero(); };
  if (isa<TruncInst, ZExtInst, SExtInst>(I))
    return {Shifted(I.getOperand(0), 0)};
  if (match(&I, m_Shl(m_Value(X), m_APInt(Amount))) && ByBytes())
    return {Shifted(X, Amount->getZExtValue())};
  if (match(&I, m_Shr(m_Value(X), m_APInt(Amount))) && ByBytes())
    return {Shifted(X, -Amount->getZExtValue())};
  if (match(&I, m_FShl(m_Value(X), m_Value(Y), m_APInt(Amount))) && ByBytes())
    return {Shifted(X, Amount->getZExtValue()), Shifted(Y, Amount->getZExtValue() - Width)};
  if (match(&I, m_BSwap(m_Value(X))))
    return {{Term::Swapped, X}};
  Terms Result;
  if (I.isBitwiseLogicOp() || I.getOpcode() == Instruction::Add)
    for (unsigned Index : {0, 1})
      if (APInt Passed = passedBits(cast<BinaryOperator>(I), Index); !Passed.isZero())
        Result.push_back({.What = Term::Bytes,
                          .Source = I.getOperand(Index),
                          .Mask = ConstantInt::get(I.getType(), Passed)});
  return Result;
}

bool isTreeNode(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !I->getType()->isIntOrIntVectorTy() || !planesCarriedBy(I->getType()))
    return false;
  return I->isBitwiseLogicOp() || I->isShift() ||
         isa<TruncInst, ZExtInst, SExtInst, SelectInst>(I) || I->getOpcode() == Instruction::Add ||
         I->getOpcode() == Instruction::Sub ||
         (isa<BitCastInst>(I) && I->getOperand(0)->getType()->isIntOrIntVectorTy());
}

/// Whether a node of a tree does anything but move bytes.
bool changesBits(Instruction &I) {
  if (isa<TruncInst, ZExtInst, SelectInst, BitCastInst>(I))
    return false;
  if (I.isShift())
    return moveTerms(I).empty();
  if (!I.isBitwiseLogicOp())
    return true;
  APInt Plain = wholeUnits(computeKnownBits(&I, I.getDataLayout()).Zero, 8);
  for (unsigned Index : {0, 1})
    Plain |= passedBits(cast<BinaryOperator>(I), Index);
  return !Plain.isAllOnes();
}

/// The plane of the reals that an integer is cast from, or to, perhaps by way of a phi or a
/// shuffle.
PlaneSet planeCastFrom(const Value *V, unsigned Depth = 2) {
  if (const auto *Cast = dyn_cast<BitCastInst>(V); Cast && planeOf(Cast->getSrcTy()))
    return *planeOf(Cast->getSrcTy());
  PlaneSet Planes;
  if (Depth && isa<PHINode, ShuffleVectorInst, FreezeInst>(V))
    for (const Value *Operand : cast<User>(V)->operands())
      Planes |= planeCastFrom(Operand, Depth - 1);
  return Planes;
}

PlaneSet planeCastTo(const Value *V, unsigned Depth = 2) {
  PlaneSet Planes;
  for (const User *U : V->users())
    if (isa<BitCastInst>(U) && planeOf(U->getType()))
      Planes |= *planeOf(U->getType());
    else if (Depth && isa<PHINode, ShuffleVectorInst, InsertElementInst, FreezeInst>(U))
      Planes |= planeCastTo(U, Depth - 1);
  return Planes;
}

struct Format {
  unsigned Width, MantissaBits;
  explicit Format(Plane P) : Width(8 * realSize(P)), MantissaBits(Width == 64 ? 52 : 23) {}
  APInt sign() const { return APInt::getSignMask(Width); }
  APInt mantissa() const { return APInt::getLowBitsSet(Width, MantissaBits); }
};

/// The planes in which a constant operand is a mask on the sign or on the mantissa.
PlaneSet planesMaskedBy(const Instruction &I) {
  const APInt *Mask;
  PlaneSet Planes;
  if (!I.isBitwiseLogicOp() || !match(I.getOperand(1), m_APInt(Mask)))
    return Planes;
  for (Plane P : PlaneSet::all().list()) {
    Format F(P);
    for (unsigned At = 0; At + F.Width <= Mask->getBitWidth(); At += F.Width)
      if (is_contained({F.sign(), ~F.sign(), F.mantissa(), F.sign() | F.mantissa()},
                       Mask->extractBits(F.Width, At)))
        Planes |= P;
  }
  return Planes;
}

/// The planes in which a sum changes nothing but the exponent. Whole bytes are a way to pack.
PlaneSet planesScaledBy(const Instruction &I) {
  PlaneSet Planes;
  if (I.getOpcode() != Instruction::Add && I.getOpcode() != Instruction::Sub)
    return Planes;
  for (const Value *Step : I.operands()) {
    unsigned Zeros = computeKnownBits(Step, I.getDataLayout()).countMinTrailingZeros();
    for (Plane P : PlaneSet::all().list())
      if (I.getType()->getScalarSizeInBits() == Format(P).Width &&
          Zeros >= Format(P).MantissaBits && (Zeros % 8 != 0 || isa<Constant>(Step)))
        Planes |= P;
  }
  return Planes;
}

class Trick {
public:
  explicit Trick(Instruction &Root) : Root(Root) { collect(&Root); }

  /// Nothing, unless the tree shows that it works on reals.
  Terms linearize(IRBuilderBase &B, PlaneSet InUse) {
    PlaneSet Cast = planeCastTo(&Root), Masked;
    SmallVector<Value *> Sources;
    for (Value *Leaf : Leaves)
      if (Leaf->getType()->getPrimitiveSizeInBits() == width()) {
        Sources.push_back(Leaf);
        Cast |= planeCastFrom(Leaf);
      }
    for (Instruction *Node : Nodes)
      Masked |= planesMaskedBy(*Node) | planesScaledBy(*Node);
    PlaneSet Planes = (Cast ? Cast : Masked) & InUse;
    if (!Planes || none_of(Sources, [&](Value *Leaf) {
          return any_of(dependentsOf(Leaf), [](Instruction *I) { return changesBits(*I); });
        }))
      return {};
    Terms Result;
    for (Plane P : Planes.list())
      for (Value *Source : Sources)
        if (width() % Format(P).Width == 0)
          Result.push_back(emitTerm(B, Source, P));
    return Result;
  }

private:
  static constexpr unsigned MostNodes = 64;

  unsigned width() const { return Root.getType()->getPrimitiveSizeInBits(); }

  void collect(Value *V) {
    if (isa<Constant>(V) || !Seen.insert(V).second)
      return;
    if (!isTreeNode(V) || Seen.size() > MostNodes)
      return Leaves.push_back(V);
    for (Value *Operand : cast<Instruction>(V)->operands())
      collect(Operand);
    Nodes.push_back(cast<Instruction>(V));
  }

  SmallVector<Instruction *> dependentsOf(Value *Leaf) const {
    SmallVector<Instruction *> Found;
    for (Instruction *Node : Nodes)
      if (any_of(Node->operands(), [&](Value *V) { return V == Leaf || is_contained(Found, V); }))
        Found.push_back(Node);
    return Found;
  }

  Value *emitTreeWith(IRBuilderBase &B, Value *Leaf, Value *Replacement) const {
    SmallDenseMap<Value *, Value *> Copies = {{Leaf, Replacement}};
    for (Instruction *Node : dependentsOf(Leaf)) {
      Instruction *Copy = Node->clone();
      Copy->dropPoisonGeneratingFlags();
      for (Use &Operand : Copy->operands())
        if (Value *Changed = Copies.lookup(Operand))
          Operand = Changed;
      Copies[Node] = B.Insert(Copy);
    }
    return Copies.lookup(&Root);
  }

  /// A zero exponent counts as that of 1, so a bare mantissa is as good as any real.
  static Value *emitUnit(IRBuilderBase &B, Value *Bits, Format F, Type *Reals) {
    Value *Power = B.CreateBitCast(B.CreateAnd(Bits, ~F.mantissa()), Reals);
    Value *One = B.CreateCopySign(ConstantFP::get(Reals, 1), Power);
    return B.CreateSelect(B.CreateFCmpOEQ(Power, Constant::getNullValue(Reals)), One, Power);
  }

  Term emitTerm(IRBuilderBase &B, Value *Source, Plane P) const {
    Format F(P);
    Type *Words = B.getIntNTy(F.Width);
    if (width() > F.Width)
      Words = FixedVectorType::get(Words, width() / F.Width);
    Type *Reals = Words->getWithNewType(realType(P, B.getContext()));
    Value *X = B.CreateBitCast(Source, Words), *Z = B.CreateBitCast(&Root, Words);
    Value *OtherX = B.CreateXor(X, APInt::getOneBitSet(F.Width, F.MantissaBits - 10));
    Value *OtherZ = B.CreateFreeze(B.CreateBitCast(
        emitTreeWith(B, Source, B.CreateBitCast(OtherX, Source->getType())), Words));
    Value *Rise = B.CreateSIToFP(B.CreateSub(OtherZ, Z), Reals);
    Value *Slope = B.CreateFDiv(Rise, B.CreateSIToFP(B.CreateSub(OtherX, X), Reals));
    Value *Scaled = B.CreateFMul(Slope, emitUnit(B, Z, F, Reals));
    Scaled = B.CreateSelect(B.CreateICmpEQ(OtherZ, Z), Constant::getNullValue(Reals), Scaled);
    return {.What = Term::Partial,
            .Source = Source,
            .Operand = Scaled,
            .From = P,
            .To = P,
            .Inner = B.CreateFDiv(ConstantFP::get(Reals, 1), emitUnit(B, X, F, Reals))};
  }

  Instruction &Root;
  SmallPtrSet<Value *, 16> Seen;
  /// Operands come before their users.
  SmallVector<Instruction *> Nodes;
  SmallVector<Value *> Leaves;
};

/// Whether a value leaves its tree for somewhere that a derivative could follow.
bool endsTree(const Instruction &I) {
  return any_of(I.users(), [](const User *U) {
    return !isTreeNode(U) && !isa<GetElementPtrInst, CmpInst, BinaryOperator, SwitchInst>(U);
  });
}

} // namespace

Terms linearizeInteger(IRBuilderBase &B, Instruction &I, PlaneSet InUse) {
  if (isTreeNode(&I) && endsTree(I))
    if (Terms Found = Trick(I).linearize(B, InUse); !Found.empty())
      return Found;
  return moveTerms(I);
}

} // namespace ebb
