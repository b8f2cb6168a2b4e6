//===- Effects.cpp - Calls that have effects but no derivative ------------===//

#include "libraries/pass/Effects.h"

#include "libraries/runtime/arguments.h"
#include "libraries/runtime/effects.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral SpelledOut = "ebb-effects", Bracketed = "ebb-bracketed";

Value *emitExtent(IRBuilderBase &B, CallBase &Call, const Write &W) {
  switch (W.Extent) {
  case Write::Fixed:
    return B.getInt64(W.Operand);
  case Write::Counted:
    return B.CreateBinaryIntrinsic(Intrinsic::smax,
                                   B.CreateSExt(Call.getArgOperand(W.Operand), B.getInt64Ty()),
                                   B.getInt64(0));
  case Write::UpTo:
    return B.CreatePtrDiff(B.getInt8Ty(), Call.getArgOperand(W.Operand),
                           Call.getArgOperand(W.Pointer));
  case Write::Referent:
    return B.getInt64(Call.getParamDereferenceableBytes(W.Pointer));
  }
  llvm_unreachable("unknown extent");
}

/// The replay log is no memory of the program's.
CallInst *ofLog(CallInst *Call) {
  markReport(*Call);
  return Call;
}

/// Passes a value through the replay log, a word at a time.
Value *emitLogged(IRBuilderBase &B, Value *V) {
  Type *Ty = V->getType();
  if (Ty->isPointerTy())
    return ofLog(EBB_EMIT(B, __ebb_logged_pointer, V));
  if (auto *Struct = dyn_cast<StructType>(Ty)) {
    for (unsigned I = 0; I < Struct->getNumElements(); ++I)
      V = B.CreateInsertValue(V, emitLogged(B, B.CreateExtractValue(V, I)), I);
    return V;
  }
  unsigned Width = Ty->getPrimitiveSizeInBits();
  Type *BitsType = B.getIntNTy(Width);
  Value *Bits = B.CreateBitCast(V, BitsType), *Result = ConstantInt::get(BitsType, 0);
  for (unsigned Shift = 0; Shift < Width; Shift += 64) {
    Value *Word = B.CreateZExtOrTrunc(B.CreateLShr(Bits, Shift), B.getInt64Ty());
    Word = B.CreateZExtOrTrunc(ofLog(EBB_EMIT(B, __ebb_logged_bits, Word)), BitsType);
    Result = B.CreateOr(Result, B.CreateShl(Word, Shift));
  }
  return B.CreateBitCast(Result, Ty);
}

/// A stream's operators and fgets return their first argument. It may be on the stack, and then a
/// replay has it at another address.
Value *emitLoggedResult(IRBuilderBase &B, CallBase &Call, Value *Result) {
  Value *First = Call.arg_empty() ? nullptr : Call.getArgOperand(0);
  if (!First || !First->getType()->isPointerTy() || !Result->getType()->isPointerTy())
    return emitLogged(B, Result);
  Value *IsFirst = emitLogged(B, B.CreateICmpEQ(Result, First));
  return B.CreateSelect(IsFirst, First, emitLogged(B, Result));
}

/// Lets replays jump over the call. The builder stands at the start of the block after it.
void skipInReplays(IRBuilderBase &After, CallBase &Call) {
  BasicBlock *Head = Call.getParent(), *First = Head->splitBasicBlock(&Call);
  Head->getTerminator()->eraseFromParent();
  IRBuilder<> B(Head);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  B.CreateCondBr(B.CreateIsNotNull(ofLog(EBB_EMIT(B, __ebb_first_run))), First,
                 After.GetInsertBlock());
  PHINode *Result = Call.use_empty() ? nullptr : After.CreatePHI(Call.getType(), 2);
  ofLog(EBB_EMIT(After, __ebb_log_errno));
  if (!Result)
    return;
  Call.replaceAllUsesWith(emitLoggedResult(After, Call, Result));
  Result->addIncoming(Constant::getNullValue(Call.getType()), Head);
  Result->addIncoming(&Call, First);
}

std::optional<runtime::ArgumentKind> kindOf(const Type *T) {
  if (T->isIntegerTy() && T->getIntegerBitWidth() <= 64)
    return runtime::IntegerArgument;
  switch (T->getTypeID()) {
  case Type::PointerTyID:
    return runtime::PointerArgument;
  case Type::FloatTyID:
    return runtime::FloatArgument;
  case Type::DoubleTyID:
    return runtime::DoubleArgument;
  case Type::X86_FP80TyID:
    return runtime::LongDoubleArgument;
  case Type::VoidTyID:
    return runtime::NoResult;
  default:
    return std::nullopt;
  }
}

/// The extension of a sign is arithmetic, and would drop the derivative.
Value *emitLowestByte(IRBuilderBase &B, Value *Integer) {
  while (auto *Extension = dyn_cast<SExtInst>(Integer))
    Integer = Extension->getOperand(0);
  return B.CreateSExtOrTrunc(Integer, B.getInt8Ty());
}

Value *emitWord(IRBuilderBase &B, Value *Argument, bool IsUnsigned) {
  if (Argument->getType()->isPointerTy())
    return Argument;
  if (Argument->getType()->isIntegerTy())
    Argument = B.CreateIntCast(Argument, B.getInt64Ty(), !IsUnsigned);
  Value *Copy = createStackSlot(*B.GetInsertBlock()->getParent(), Argument->getType());
  B.CreateStore(Argument, Copy);
  return Copy;
}

} // namespace

void moveAfter(IRBuilderBase &B, CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  BasicBlock *Returned =
      Invoke ? SplitBlockPredecessors(Invoke->getNormalDest(), {Call.getParent()}, "")
             : Call.getParent()->splitBasicBlock(Call.getNextNode());
  B.SetInsertPoint(Returned, Returned->begin());
  B.SetCurrentDebugLocation(Call.getDebugLoc());
}

bool isSurrounded(const CallBase &Call) {
  return Call.hasFnAttr(SpelledOut) || Call.hasFnAttr(Bracketed);
}

bool hasPlainSignature(const CallBase &Call) {
  auto IsPlain = [](const Value *V) {
    return kindOf(V->getType()) && !V->getType()->isX86_FP80Ty();
  };
  return IsPlain(&Call) && !Call.hasByValArgument() && all_of(Call.args(), IsPlain);
}

bool bracket(CallBase &Call, const Twine &Stem, Constant *Routine, std::optional<unsigned> Byte) {
  if (Call.hasFnAttr(Bracketed))
    return false;
  Call.addFnAttr(Attribute::get(Call.getContext(), Bracketed));
  // A printf that became a puts would return something else.
  Call.addFnAttr(Attribute::NoBuiltin);
  Function &F = *Call.getFunction();
  IRBuilder<> B(&Call);
  std::string Kinds;
  Value *Words = createStackSlot(F, ArrayType::get(B.getPtrTy(), Call.arg_size() + 1));
  auto Append = [&](Value *Word, Type *Passed) {
    B.CreateStore(Word, B.CreateConstInBoundsGEP1_64(B.getPtrTy(), Words, Kinds.size()));
    Kinds += kindOf(Passed).value_or(runtime::NoResult);
  };
  for (auto [I, Argument] : enumerate(Call.args()))
    Append(I == Byte ? emitWord(B, emitLowestByte(B, Argument), /*IsUnsigned=*/true)
                     : emitWord(B, Argument, Call.paramHasAttr(I, Attribute::ZExt)),
           Argument->getType());
  Constant *Null = ConstantPointerNull::get(B.getPtrTy());
  Type *ResultType = Call.getType();
  Value *Result =
      ResultType->isVoidTy() || !kindOf(ResultType) ? nullptr : createStackSlot(F, ResultType);
  Append(Result ? Result : Null, ResultType);
  Value *State = B.CreateCall(
      declareRuntimeFunction<runtime::BeforeCall>(*F.getParent(), (Stem + "_before").str()),
      {Routine ? Routine : Null, B.CreateGlobalString(Kinds), Words});

  moveAfter(B, Call);
  LoadInst *Reloaded = Result ? B.CreateLoad(ResultType, Result) : nullptr;
  if (Reloaded) {
    Call.replaceAllUsesWith(Reloaded);
    B.SetInsertPoint(Reloaded);
    B.CreateStore(&Call, Result);
  }
  B.CreateCall(declareRuntimeFunction<runtime::AfterCall>(*F.getParent(), (Stem + "_after").str()),
               {State, Words});
  return true;
}

Constant *describe(Module &M, StringRef Bytes) {
  return IRBuilder<>(M.getContext()).CreateGlobalString(Bytes, "", 0, &M);
}

std::optional<CallRule> ruleForBracket(StringRef Name, StringRef Stem) {
  if (!Name.consume_front(Stem) || (Name != "_before" && Name != "_after"))
    return std::nullopt;
  return CallRule::swapFor("", /*HasReverse=*/true);
}

bool spellOut(CallBase &Call, const Effects &What, Mode Direction) {
  bool Once = What.Once && Direction.mayReplay() && !Call.doesNotReturn();
  if ((!Once && What.Writes.empty()) || Call.hasFnAttr(SpelledOut))
    return false;
  Call.addFnAttr(Attribute::get(Call.getContext(), SpelledOut));
  // A printf that became a puts would be spelled out a second time.
  Call.addFnAttr(Attribute::NoBuiltin);

  IRBuilder<> B(&Call);
  SmallVector<std::pair<Value *, Value *>, 2> Ranges;
  for (Write W : What.Writes) {
    W.Pointer = std::min(W.Pointer, Call.arg_size() - 1);
    auto [Memory, Bytes] =
        Ranges.emplace_back(Call.getArgOperand(W.Pointer), emitExtent(B, Call, W));
    if (Direction.mayReplay())
      EBB_EMIT(B, __ebb_before_write, Memory, Bytes);
  }
  moveAfter(B, Call);
  if (Once)
    skipInReplays(B, Call);
  for (auto [Memory, Bytes] : Ranges)
    Once ? EBB_EMIT(B, __ebb_after_input, Memory, Bytes)
         : EBB_EMIT(B, __ebb_after_write, Memory, Bytes);
  return true;
}

} // namespace ebb
