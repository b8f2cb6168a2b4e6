//===- Shifters.cpp - Rounding by a large addend --------------------------===//

#include "core/rules/Shifters.h"

#include "core/rules/Math.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb {
namespace {

/// A value, or in a fused multiply-add the product of two.
struct Addend {
  Value *First, *Second = nullptr;
};

SmallVector<Addend, 2> addendsOf(const Value *V) {
  Value *X, *Y;
  if (match(V, m_FAdd(m_Value(X), m_Value(Y))) || match(V, m_FSub(m_Value(X), m_Value(Y))))
    return {{X}, {Y}};
  const auto *Call = dyn_cast<CallBase>(V);
  if (!Call || Call->arg_size() != 3 || !isMathCall(*Call))
    return {};
  Addend Product = {Call->getArgOperand(0), Call->getArgOperand(1)};
  if (match(Product.Second, m_CombineOr(m_FPOne(), m_SpecificFP(-1))))
    Product.Second = nullptr;
  return {Product, {Call->getArgOperand(2)}};
}

/// Looks through whatever only gives a value its sign or its precision.
Value *stripSign(Value *V) {
  Value *X, *Y;
  if (match(V, m_FNeg(m_Value(X))) || match(V, m_FAbs(m_Value(X))) ||
      match(V, m_CopySign(m_Value(X), m_Value())) || match(V, m_FPExt(m_Value(X))))
    return stripSign(X);
  if (const APFloat * Literal; match(V, m_APFloat(Literal)))
    return ConstantFP::get(V->getType(), abs(*Literal));
  if (match(V, m_Select(m_Value(), m_Value(X), m_Value(Y))))
    if (Value *Either = stripSign(X); Either == stripSign(Y))
      return Either;
  return V;
}

/// Two loads from one place count as the same, since a shifter is often volatile.
bool haveSameSize(Value *X, Value *Y) {
  if (!X || !Y)
    return X == Y;
  X = stripSign(X);
  Y = stripSign(Y);
  return X == Y || (isa<LoadInst>(X) && isa<LoadInst>(Y) &&
                    getLoadStorePointerOperand(X) == getLoadStorePointerOperand(Y));
}

/// A sum, and the loads of the variable in which a program may hide it from the optimiser.
SmallVector<const Value *> copiesOf(const Instruction &Sum) {
  SmallVector<const Value *> Copies = {&Sum};
  for (const User *U : Sum.users())
    if (const auto *Store = dyn_cast<StoreInst>(U))
      for (const User *Access : Store->getPointerOperand()->users())
        if (isa<LoadInst>(Access) && cast<LoadInst>(Access)->getFunction() == Sum.getFunction())
          Copies.push_back(Access);
  return Copies;
}

bool isTakenAwayAgain(const Instruction &Sum, Addend Added) {
  auto IsAdded = [&](Addend Other) {
    return haveSameSize(Added.First, Other.First) && haveSameSize(Added.Second, Other.Second);
  };
  for (const Value *Copy : copiesOf(Sum))
    for (const User *U : Copy->users()) {
      auto IsCopy = [&](Addend Other) { return Other.First == Copy && !Other.Second; };
      if (U != &Sum && any_of(addendsOf(U), IsCopy) && any_of(addendsOf(U), IsAdded))
        return true;
    }
  return false;
}

/// What a sum accumulates in may pass through any value.
bool accumulatesIn(const Instruction &Sum, const Value *Added) {
  return any_of(Sum.users(), [&](const User *U) {
    return U == Added || (isa<StoreInst>(U) && isa<LoadInst>(Added) &&
                          getLoadStorePointerOperand(U) == getLoadStorePointerOperand(Added));
  });
}

/// Which values count as shifters. The better the other evidence is, the more do.
enum class Range {
  /// 1.5 times a power of two that leaves a step from 1 down to that of a table of a few thousand
  /// entries, perhaps with the bias of an exponent.
  Unmistakable,
  /// Also the power of two that leaves the step 1, which serves for numbers of one sign.
  Usual,
  /// Also those that leave larger steps, and in single precision smaller ones.
  Wide
};

/// Folds to a constant if the value is one. `Format` is the type of the sum.
Value *emitIsShifter(IRBuilderBase &B, Value *V, const Type &Format, Range Allowed) {
  constexpr int LeastExponent = 40, SmallerSteps = 8, LargerSteps = 10;
  constexpr uint64_t Half = uint64_t{1} << 51, Mantissa = 2 * Half - 1;
  int Whole = Format.getFPMantissaWidth() - 1;
  int Bias = APFloat::semanticsMaxExponent(Format.getFltSemantics());
  bool Wide = Allowed == Range::Wide;
  int Least = std::min(LeastExponent, Wide ? Whole - SmallerSteps : Whole);
  int Most = Wide ? Whole + LargerSteps : Whole;

  Type *Words = V->getType()->getWithNewType(B.getInt64Ty());
  Value *Real = B.CreateFPCast(V, Words->getWithNewType(B.getDoubleTy()));
  Value *Size = B.CreateAnd(B.CreateBitCast(Real, Words), INT64_MAX);
  auto BitsOf = [&](double Number) { return ConstantInt::get(Words, bit_cast<uint64_t>(Number)); };
  auto IsMultiple = [&](double Of, int From) {
    Value *Fits = B.CreateICmpEQ(B.CreateAnd(Size, Mantissa), B.CreateAnd(BitsOf(Of), Mantissa));
    Fits = B.CreateAnd(Fits, B.CreateICmpUGE(Size, BitsOf(std::ldexp(Of, From))));
    Fits = B.CreateAnd(Fits, B.CreateICmpULE(Size, BitsOf(std::ldexp(Of, Most))));
    return B.CreateOr(Fits, B.CreateICmpEQ(Size, BitsOf(std::ldexp(Of, Whole) + Bias)));
  };
  Value *Found = IsMultiple(1.5, Least);
  return Allowed == Range::Unmistakable ? Found : B.CreateOr(Found, IsMultiple(1, Whole));
}

/// Only a sum that is about as large as its shifter has been rounded by it. Taking it away is
/// exact.
Value *emitIsAsLarge(IRBuilderBase &B, Value *Sum, Value *Shifter) {
  auto Times = [&](double Factor, Value *V) {
    return B.CreateFMul(B.CreateUnaryIntrinsic(Intrinsic::fabs, V),
                        ConstantFP::get(V->getType(), Factor));
  };
  Value *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, Sum);
  Value *NotSmaller = B.CreateFCmpOGE(Size, Times(0.5, Shifter));
  return B.CreateAnd(NotSmaller, B.CreateFCmpOLE(Size, Times(2, Shifter)));
}

/// Whether an addend acts as a shifter, or null if it is not worth a test.
Value *maybeEmitTest(IRBuilderBase &B, Instruction &Sum, Addend Added, bool AtLarge) {
  if (accumulatesIn(Sum, Added.First))
    return nullptr;
  bool Undone = isTakenAwayAgain(Sum, Added);
  Value *Size = stripSign(Added.First);
  bool Given = !Added.Second && !isa<BinaryOperator>(Size) && addendsOf(Size).empty();
  bool Likely = Given && (isa<Constant>(Size) || any_of(Sum.users(), IsaPred<BitCastInst>));
  if (!Undone && !Likely && !(Given && AtLarge))
    return nullptr;
  if (Added.Second)
    Size = B.CreateFMul(Added.First, Added.Second);
  Range Allowed = Undone ? Range::Wide : Likely ? Range::Usual : Range::Unmistakable;
  Value *IsShifter = emitIsShifter(B, Size, *Sum.getType()->getScalarType(), Allowed);
  // Integers are made real by putting their bits under a shifter's, and taking that away.
  if (match(IsShifter, m_Zero()) ||
      (isa<Constant>(Size) && any_of(Sum.operands(), IsaPred<BitCastInst>)))
    return IsShifter;
  return B.CreateAnd(emitIsAsLarge(B, &Sum, B.CreateFPCast(Size, Sum.getType())), IsShifter);
}

} // namespace

void Shifters::noteLiterals(const Constant &Data) {
  if (const auto *Table = dyn_cast<ConstantDataSequential>(&Data)) {
    if (planeOf(Table->getElementType()))
      for (unsigned Index = 0; Index != Table->getNumElements(); ++Index)
        // No shifter is small, and most entries of a table are.
        if (ilogb(Table->getElementAsAPFloat(Index)) >= std::numeric_limits<float>::digits - 1)
          noteLiterals(*Table->getElementAsConstant(Index));
  } else if (isa<ConstantAggregate>(Data)) {
    for (const Value *Part : Data.operands())
      noteLiterals(*cast<Constant>(Part));
  } else if (isa<ConstantFP>(Data) && planeOf(Data.getType())) {
    IRBuilder<> Folder(Data.getContext());
    Type *Format = Data.getType()->getScalarType();
    if (match(emitIsShifter(Folder, const_cast<Constant *>(&Data), *Format, Range::Unmistakable),
              m_One()))
      AtLarge.insert(Format);
  }
}

Shifters::Shifters(const Module &M) {
  for (const GlobalVariable &Global : M.globals())
    if (Global.hasInitializer())
      noteLiterals(*Global.getInitializer());
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      if (isa<StoreInst, ReturnInst, PHINode, SelectInst>(I) ||
          (isa<CallBase>(I) && !isa<IntrinsicInst>(I)))
        for (const Value *Operand : I.operands())
          if (const auto *Literal = dyn_cast<Constant>(Operand))
            noteLiterals(*Literal);
}

void Shifters::flatten(IRBuilderBase &B, Instruction &I, Terms &Own) const {
  for (Addend Added : addendsOf(&I)) {
    auto IsOfOther = [&](const Term &T) {
      return T.Source != Added.First && T.Source != Added.Second;
    };
    Value *Shifts =
        none_of(Own, IsOfOther)
            ? nullptr
            : maybeEmitTest(B, I, Added, AtLarge.contains(I.getType()->getScalarType()));
    if (!Shifts || match(Shifts, m_Zero()))
      continue;
    if (match(Shifts, m_One()))
      erase_if(Own, IsOfOther);
    for (Term &T : make_filter_range(Own, IsOfOther)) {
      T.What = Term::Product;
      T.Operand = B.CreateSelect(Shifts, ConstantFP::get(I.getType(), 0),
                                 T.Operand ? T.Operand : ConstantFP::get(I.getType(), 1));
    }
  }
}

} // namespace ebb
