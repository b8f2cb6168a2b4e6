//===- Inactive.cpp - Calls of inactive functions -------------------------===//
//
// The call moves into a function of its own, which catches what it throws and reports what it
// writes (Reporting.h). That function is never differentiated. See libraries/runtime/inactive.cpp.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/Inactive.h"

#include "core/support/LLVMVersions.h"
#include "libraries/pass/Effects.h"
#include "libraries/pass/Reporting.h"
#include "libraries/runtime/inactive.h"

using namespace llvm;

namespace ebb {
namespace {

/// A function that makes the call. If it throws and there is a personality, it hands the exception
/// to the runtime and returns zero.
Function &outline(CallBase &Call, Function *Personality) {
  LLVMContext &Context = Call.getContext();
  SmallVector<Type *> Types(map_range(Call.args(), [](Value *V) { return V->getType(); }));
  Function &F = *Function::Create(FunctionType::get(Call.getType(), Types, /*isVarArg=*/false),
                                  GlobalValue::InternalLinkage, "ebb.inactive", Call.getModule());
  // Its frame must lie below the clone's. Vectors are passed as the target's features allow.
  F.addFnAttr(Attribute::NoInline);
  F.addFnAttr(Reporting);
  F.setUWTableKind(UWTableKind::Default);
  for (StringRef Kind : {"target-cpu", "target-features", "min-legal-vector-width"})
    if (Call.getFunction()->hasFnAttribute(Kind))
      F.addFnAttr(Call.getFunction()->getFnAttribute(Kind));
  IRBuilder<> B(BasicBlock::Create(Context, "", &F));
  auto Return = [&](Value *V) { Call.getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(V); };
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  FunctionCallee Callee(Call.getFunctionType(), Call.getCalledOperand());
  CallBase *Inner;
  if (Personality) {
    F.setPersonalityFn(Personality);
    auto *Returned = BasicBlock::Create(Context, "", &F),
         *Threw = BasicBlock::Create(Context, "", &F);
    Inner = B.CreateInvoke(Callee, Returned, Threw, Arguments);
    B.SetInsertPoint(Threw);
    LandingPadInst *Pad = B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 1);
    Pad->addClause(Constant::getNullValue(B.getPtrTy()));
    EBB_EMIT(B, __ebb_catch_inactive, B.CreateExtractValue(Pad, 0));
    Return(Call.getType()->isVoidTy() ? nullptr : Constant::getNullValue(Call.getType()));
    B.SetInsertPoint(Returned);
  } else {
    Inner = B.CreateCall(Callee, Arguments);
  }
  Inner->setAttributes(Call.getAttributes());
  Inner->setCallingConv(Call.getCallingConv());
  Return(Inner);
  return F;
}

} // namespace

void superviseInactiveCall(CallBase &Call, StringRef Name, Mode Direction) {
  Module &M = *Call.getModule();
  Function *Personality = Call.doesNotThrow() ? nullptr : M.getFunction("__gxx_personality_v0");
  Function &Outlined = outline(Call, Personality);
  makeReporting(Outlined);

  IRBuilder<> B(&Call);
  EBB_EMIT(B, __ebb_begin_inactive_call, B.CreateGlobalString(Name));
  for (auto [I, Argument] : enumerate(Call.args()))
    if (mayWriteThrough(Call, I))
      EBB_EMIT(B, __ebb_pass_to_inactive, Argument, Constant::getNullValue(B.getPtrTy()),
               B.getInt64(0));
  CallInst *Supervised = B.CreateCall(&Outlined, SmallVector<Value *>(Call.args()));
  Supervised->setDoesNotThrow();
  EBB_EMIT(B, __ebb_end_inactive_call);
  if (Personality || isa<InvokeInst>(Call))
    createCallLike(Call, EBB_DECLARE(M, __ebb_rethrow_inactive), {});
  Call.replaceAllUsesWith(Supervised);
  Call.eraseFromParent();
  spellOut(*Supervised, {/*Once=*/true, {}}, Direction);
}

bool identifyPassedObjects(Function &Clone) {
  bool Changed = false;
  for (CallBase *Call : callsIn(Clone)) {
    if (Call->getCalledOperand()->getName() != "__ebb_pass_to_inactive" ||
        !isa<ConstantPointerNull>(Call->getArgOperand(1)))
      continue;
    IRBuilder<> B(Call);
    auto [Object, Bytes] = emitObject(B, Call->getArgOperand(0));
    Call->setArgOperand(1, Object);
    Call->setArgOperand(2, Bytes);
    Changed |= !isa<ConstantPointerNull>(Object);
  }
  return Changed;
}

std::optional<CallRule> ruleForSupervision(const Function &Callee) {
  if (Callee.getName() == "__ebb_end_inactive_call")
    return CallRule::swapFor("", /*HasReverse=*/true);
  if (Callee.hasFnAttribute(Reporting) ||
      is_contained(
          {"__ebb_begin_inactive_call", "__ebb_pass_to_inactive", "__ebb_rethrow_inactive"},
          Callee.getName()))
    return CallRule::passive();
  return std::nullopt;
}

} // namespace ebb
