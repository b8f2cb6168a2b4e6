//===- Trampolines.cpp - Internal procedures as arguments -----------------===//

#include "fortran/pass/Trampolines.h"

#include "core/support/Runtime.h"
#include "fortran/runtime/trampoline.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace ebb::fortran {
namespace {

constexpr StringLiteral Guarded = "ebb-no-trampoline";

SmallVector<CallInst *> callsOf(Module &M, Intrinsic::ID ID) {
  SmallVector<CallInst *> Calls;
  if (Function *F = M.getFunction(Intrinsic::getName(ID)))
    for (User *U : F->users())
      Calls.push_back(cast<CallInst>(U));
  return Calls;
}

/// flang passes the host's variables as the last argument.
bool fits(const Function &Procedure, const CallBase &Call) {
  return Procedure.getReturnType() == Call.getType() &&
         Procedure.getFunctionType()->params().drop_back() == Call.getFunctionType()->params();
}

SmallSetVector<Function *, 4> proceduresFor(CallBase &Call) {
  SmallSetVector<Function *, 4> Procedures;
  for (CallInst *Init : callsOf(*Call.getModule(), Intrinsic::init_trampoline)) {
    auto *Procedure = dyn_cast<Function>(Init->getArgOperand(1));
    if (Procedure && !Procedure->arg_empty() && fits(*Procedure, Call))
      Procedures.insert(Procedure);
  }
  return Procedures;
}

/// Rewrites `target(arguments)` as
/// `(host = __ebb_fortran_host(target, procedure)) ? procedure(arguments, host) :
/// target(arguments)`.
void guard(CallBase &Call, Function &Procedure) {
  IRBuilder<> B(&Call);
  Value *Target = Call.getCalledOperand();
  Value *Host =
      B.CreateCall(EBB_DECLARE(*Call.getModule(), __ebb_fortran_host), {Target, &Procedure});
  // LLVM makes a copy of the call for when its target equals a given value.
  CallBase &Copy = versionCallSite(
      Call, B.CreateSelect(B.CreateIsNull(Host), Constant::getNullValue(Target->getType()), Target),
      /*BranchWeights=*/nullptr);

  SmallVector<Value *> Arguments(Call.args());
  Arguments.push_back(Host);
  B.SetInsertPoint(&Copy);
  CallBase *Direct;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Copy))
    Direct =
        B.CreateInvoke(&Procedure, Invoke->getNormalDest(), Invoke->getUnwindDest(), Arguments);
  else
    Direct = B.CreateCall(&Procedure, Arguments);
  Direct->setAttributes(Procedure.getAttributes().removeFnAttributes(Call.getContext()));
  Copy.replaceAllUsesWith(Direct);
  Copy.eraseFromParent();
}

} // namespace

bool allowTrampolines(Module &M) {
  SmallVector<CallInst *> Addresses = callsOf(M, Intrinsic::adjust_trampoline);
  for (CallInst *Address : Addresses) {
    IRBuilder<> B(Address->getNextNode());
    B.CreateCall(EBB_DECLARE(M, __ebb_fortran_allow_trampoline), Address);
  }
  return !Addresses.empty();
}

bool seeThroughTrampolines(CallBase &Call) {
  if (!Call.isIndirectCall() || Call.hasFnAttr(Guarded))
    return false;
  SmallSetVector<Function *, 4> Procedures = proceduresFor(Call);
  for (Function *Procedure : Procedures) {
    guard(Call, *Procedure);
    Call.addFnAttr(Attribute::get(Call.getContext(), Guarded));
  }
  return !Procedures.empty();
}

} // namespace ebb::fortran
