//===- Trampolines.cpp - Internal procedures as arguments -----------------===//
//
// The address of such a procedure is that of a trampoline (fortran/runtime/trampoline.h), which is
// made at run time and so is in no table of derivatives. An indirect call therefore looks at its
// target first, and calls the procedure behind a trampoline directly.
//
//===----------------------------------------------------------------------===//

#include "fortran/pass/FortranHandler.h"

#include "core/program/Calls.h"
#include "fortran/runtime/trampoline.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace ebb::fortran {
namespace {

constexpr StringLiteral Guarded = "ebb-no-trampoline";

/// flang passes the host's variables as the last argument.
bool fits(const Function &Procedure, const CallBase &Call) {
  return Procedure.getReturnType() == Call.getType() &&
         Procedure.getFunctionType()->params().drop_back() == Call.getFunctionType()->params();
}

SmallSetVector<Function *, 4> proceduresFor(CallBase &Call) {
  SmallSetVector<Function *, 4> Procedures;
  for (CallBase *Init : callsOf(*Call.getModule(), "llvm.init.trampoline")) {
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
  AttributeList Attributes = Procedure.getAttributes().removeFnAttributes(Call.getContext());
  replaceCall(Copy, &Procedure, Arguments).setAttributes(Attributes);
}

} // namespace

bool allowTrampolines(Module &M) {
  SmallVector<CallBase *> Addresses = callsOf(M, "llvm.adjust.trampoline");
  for (CallBase *Address : Addresses) {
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
