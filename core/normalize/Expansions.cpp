//===- Expansions.cpp - Compound operations, as plain ones ----------------===//

#include "core/normalize/Expansions.h"

#include "core/normalize/Stack.h"
#include "core/program/Program.h"
#include "core/rules/Math.h"
#include "core/support/Optimizer.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace ebb {

static void replace(Instruction &I, Value *With) {
  if (With)
    I.replaceAllUsesWith(With);
  I.eraseFromParent();
}

/// The exponent of frexp, from an intrinsic whose mantissa goes unused.
static Value *emitExponent(IRBuilderBase &B, Value *X) {
  return B.CreateExtractValue(
      B.CreateIntrinsic(Intrinsic::frexp, {X->getType(), B.getInt32Ty()}, {X}), 1);
}

static Value *emitMantissa(IRBuilderBase &B, Value *X, Value *Exponent) {
  return B.CreateIntrinsic(Intrinsic::ldexp, {X->getType(), Exponent->getType()},
                           {X, B.CreateNeg(Exponent)});
}

static Value *emitFraction(IRBuilderBase &B, Value *X, Value *Whole) {
  Value *Infinite = B.createIsFPClass(X, fcInf);
  return B.CreateSelect(Infinite, ConstantFP::get(X->getType(), 0), B.CreateFSub(X, Whole));
}

/// The low bits of the quotient that goes with a remainder, with the quotient's sign.
static Value *emitQuotientBits(IRBuilderBase &B, Value *X, Value *Y, Value *Remainder) {
  Value *Small = emitMathCall(B, "fmod", {X, B.CreateFMul(Y, ConstantFP::get(Y->getType(), 8))});
  Value *Quotient = emitMathCall(B, "round", {B.CreateFDiv(B.CreateFSub(Small, Remainder), Y)});
  return B.CreateFPToSI(Quotient, B.getInt32Ty());
}

/// The gamma function is negative between -1 and 0, between -3 and -2, and so on.
static Value *emitSignOfGamma(IRBuilderBase &B, Value *X) {
  Type *T = X->getType();
  Value *Parity = emitMathCall(B, "fmod", {emitMathCall(B, "floor", {X}), ConstantFP::get(T, 2)});
  return B.CreateSelect(B.CreateFCmpOLT(Parity, ConstantFP::get(T, 0)), B.getInt32(-1),
                        B.getInt32(1));
}

static bool expandPointerResults(CallInst &Call) {
  if (Call.arg_size() < 2 || !planeOf(Call.getArgOperand(0)->getType()) ||
      !Call.getArgOperand(Call.arg_size() - 1)->getType()->isPointerTy())
    return false;
  StringRef Name = mathName(Call);
  Value *X = Call.getArgOperand(0), *Out = Call.getArgOperand(Call.arg_size() - 1);
  Value *Result = nullptr;
  IRBuilder<> B(&Call);
  if (Name == "sincos") {
    B.CreateStore(emitMathCall(B, "sin", {X}), Call.getArgOperand(1));
    B.CreateStore(emitMathCall(B, "cos", {X}), Out);
  } else if (Name == "modf") {
    Value *Whole = emitMathCall(B, "trunc", {X});
    B.CreateStore(Whole, Out);
    Result = emitFraction(B, X, Whole);
  } else if (Name == "frexp") {
    Value *Exponent = emitExponent(B, X);
    B.CreateStore(Exponent, Out);
    Result = emitMantissa(B, X, Exponent);
  } else if (Name == "remquo") {
    Result = emitMathCall(B, "remainder", {X, Call.getArgOperand(1)});
    B.CreateStore(emitQuotientBits(B, X, Call.getArgOperand(1), Result), Out);
  } else if (Name.starts_with("lgamma") && Name.ends_with("_r")) {
    B.CreateStore(emitSignOfGamma(B, X), Out);
    Result = emitMathCall(B, "lgamma", {X});
  } else {
    return false;
  }
  replace(Call, Result);
  return true;
}

bool expandMathCalls(Function &F, const Program &P) {
  SmallVector<CallBase *> Calls;
  bool ReadsErrno = false, Changed = false;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(Call)) {
      ReadsErrno |= Call->getCalledOperand()->getName() == "__errno_location";
      if (!mathName(*Call).empty() && !P.ruleFor(*Call))
        Calls.push_back(Call);
    }
  for (CallBase *Call : Calls) {
    if (isMathCall(*Call) && isa<InvokeInst>(Call))
      Call = changeToCall(cast<InvokeInst>(Call));
    if (!isMathCall(*Call)) {
      Changed |= isa<CallInst>(Call) && expandPointerResults(*cast<CallInst>(Call));
    } else if (!ReadsErrno && !Call->doesNotAccessMemory()) {
      makePure(*Call);
      Changed = true;
    }
  }
  return Changed;
}

static void expandReduction(IntrinsicInst &I,
                            function_ref<Value *(IRBuilderBase &, Value *, Value *)> Combine) {
  IRBuilder<> B(&I);
  B.setFastMathFlags(I.getFastMathFlags());
  Value *Vector = I.getArgOperand(I.arg_size() - 1);
  Value *Result = I.arg_size() == 2 ? I.getArgOperand(0) : nullptr;
  for (unsigned Lane = 0; Lane != cast<FixedVectorType>(Vector->getType())->getNumElements();
       ++Lane) {
    Value *Element = B.CreateExtractElement(Vector, Lane);
    Result = Result ? Combine(B, Result, Element) : Element;
  }
  replace(I, Result);
}

/// A copy of a small struct becomes loads and stores, so that the loop around it can be analysed.
static void expandSmallCopy(MemTransferInst &Copy) {
  constexpr uint64_t MostWords = 16;
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  uint64_t Word =
      std::min({Align(8), Copy.getDestAlign().valueOrOne(), Copy.getSourceAlign().valueOrOne()})
          .value();
  // An unknown alignment of 4 may hide doubles, which halves would tear apart.
  bool Typed = Word == 8 || (Word == 4 && Copy.hasMetadata(LLVMContext::MD_tbaa_struct));
  if (!Length || !Typed || Copy.isVolatile() || Length->getZExtValue() % Word != 0 ||
      Length->getZExtValue() / Word > MostWords)
    return;
  IRBuilder<> B(&Copy);
  SmallVector<Value *> Words;
  Type *T = B.getIntNTy(8 * Word);
  for (uint64_t I = 0; I != Length->getZExtValue() / Word; ++I)
    Words.push_back(B.CreateLoad(T, B.CreateConstInBoundsGEP1_64(T, Copy.getRawSource(), I)));
  for (auto [I, Loaded] : enumerate(Words))
    B.CreateStore(Loaded, B.CreateConstInBoundsGEP1_64(T, Copy.getRawDest(), I));
  Copy.eraseFromParent();
}

/// Intrinsics with two results become calls that have rules. Only later LLVMs have the last two.
static void expandPair(IntrinsicInst &I) {
  StringRef Name = mathName(I);
  IRBuilder<> B(&I);
  Value *First, *Second;
  if (Name == "frexp") {
    Second = B.CreateExtractValue(B.Insert(I.clone()), 1);
    First = emitMantissa(B, I.getArgOperand(0), Second);
  } else if (Name == "modf") {
    Second = emitMathCall(B, "trunc", {I.getArgOperand(0)});
    First = emitFraction(B, I.getArgOperand(0), Second);
  } else if (Name == "sincos") {
    First = emitMathCall(B, "sin", {I.getArgOperand(0)});
    Second = emitMathCall(B, "cos", {I.getArgOperand(0)});
  } else {
    return;
  }
  Value *Pair = B.CreateInsertValue(PoisonValue::get(I.getType()), Second, 1);
  replace(I, B.CreateInsertValue(Pair, First, 0));
}

static void expandIntrinsic(IntrinsicInst &I) {
  auto Calling = [](Intrinsic::ID ID) {
    return [ID](IRBuilderBase &B, Value *X, Value *Y) { return B.CreateBinaryIntrinsic(ID, X, Y); };
  };
  switch (I.getIntrinsicID()) {
  case Intrinsic::vector_reduce_fadd:
    return expandReduction(I,
                           [](IRBuilderBase &B, Value *X, Value *Y) { return B.CreateFAdd(X, Y); });
  case Intrinsic::vector_reduce_fmul:
    return expandReduction(I,
                           [](IRBuilderBase &B, Value *X, Value *Y) { return B.CreateFMul(X, Y); });
  case Intrinsic::vector_reduce_fmin:
    return expandReduction(I, Calling(Intrinsic::minnum));
  case Intrinsic::vector_reduce_fmax:
    return expandReduction(I, Calling(Intrinsic::maxnum));
  case Intrinsic::vector_reduce_fminimum:
    return expandReduction(I, Calling(Intrinsic::minimum));
  case Intrinsic::vector_reduce_fmaximum:
    return expandReduction(I, Calling(Intrinsic::maximum));
  case Intrinsic::memcpy:
  case Intrinsic::memcpy_inline:
  case Intrinsic::memmove:
    return expandSmallCopy(cast<MemTransferInst>(I));
  case Intrinsic::ptr_annotation:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group:
    return replace(I, I.getArgOperand(0));
  // Without lifetime markers, two stack objects of one frame never share an address.
  case Intrinsic::lifetime_start:
    markLifetimeStart(I, *I.getArgOperand(I.arg_size() - 1));
    [[fallthrough]];
  case Intrinsic::lifetime_end:
  case Intrinsic::var_annotation:
    return replace(I, nullptr);
  default:
    return expandPair(I);
  }
}

/// Whether an exchange could be of a real. Those of counters, flags and pointers stay atomic.
static bool mayExchangeReal(const Value *New) {
  const auto *Computed = dyn_cast<BinaryOperator>(New);
  return New->getType()->getPrimitiveSizeInBits() >= 32 &&
         !(Computed && Computed->getOpcode() == Instruction::Add);
}

/// ScalarEvolution would look into it, and then refuse to compute any address from it again, lest
/// that divide by zero.
static void hideQuotient(Instruction &Division) {
  if (isa<Constant>(Division.getOperand(1)))
    return;
  auto *Hidden = new FreezeInst(&Division, "", std::next(Division.getIterator()));
  Division.replaceUsesWithIf(Hidden, [&](const Use &U) { return U.getUser() != Hidden; });
}

/// flang saves and restores the stack around each call of a function whose result is an array.
static void dropIdleStackMarks(Function &F) {
  if (any_of(instructions(F), [](const Instruction &I) {
        return isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca();
      }))
    return;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::stackrestore)
      Call->eraseFromParent();
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::stacksave && Call->use_empty())
      Call->eraseFromParent();
}

void expandInstructions(Function &F, Optimizer &Opt) {
  Opt.scalarizeMaskedAccesses(F);
  dropIdleStackMarks(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    for (unsigned Hint : {LLVMContext::MD_loop, LLVMContext::MD_access_group,
                          LLVMContext::MD_nontemporal, LLVMContext::MD_invariant_load})
      I.setMetadata(Hint, nullptr);
    if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&I)) {
      expandIntrinsic(*Intrinsic);
    } else if (is_contained({Instruction::UDiv, Instruction::URem}, I.getOpcode())) {
      hideQuotient(I);
    } else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I)) {
      if (mayExchangeReal(Exchange->getNewValOperand()))
        lowerAtomicCmpXchgInst(Exchange);
    } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
      AtomicRMWInst::BinOp Op = Update->getOperation();
      if (Op == AtomicRMWInst::FMin || Op == AtomicRMWInst::FMax ||
          (Op == AtomicRMWInst::Xchg && mayExchangeReal(Update->getValOperand())))
        lowerAtomicRMWInst(Update);
    }
  }
}

} // namespace ebb
