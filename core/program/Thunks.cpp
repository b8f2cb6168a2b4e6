//===- Thunks.cpp - One function for all calls of a foreign one -----------===//

#include "core/program/Thunks.h"

#include "core/program/Calls.h"
#include "core/program/Program.h"

using namespace llvm;

namespace ebb {

static constexpr StringLiteral NewThunk = "ebb-new-thunk";

CallInst *callThroughThunk(CallInst &Call) {
  Function &Callee = *Call.getCalledFunction();
  std::string Name = (Callee.getName() + ".thunk").str();
  Function *Thunk = Call.getModule()->getFunction(Name);
  CallInst *Within = nullptr;
  if (!Thunk) {
    Thunk = Function::Create(Call.getFunctionType(), GlobalValue::InternalLinkage, Name,
                             Call.getModule());
    copyTargetAttributes(*Call.getFunction(), *Thunk);
    Thunk->addFnAttr(NewThunk);
    Thunk->addFnAttr(Attribute::NoInline);
    IRBuilder<> B(BasicBlock::Create(Call.getContext(), "", Thunk));
    Within = B.CreateCall(&Callee, SmallVector<Value *>(make_pointer_range(Thunk->args())));
    Within->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Within);
  }
  Call.setCalledFunction(Thunk);
  Call.setAttributes({});
  Call.setTailCall(false);
  return Within;
}

SmallVector<Function *> findNewThunks(Module &M) {
  return to_vector(make_filter_range(make_pointer_range(M),
                                     [](Function *F) { return F->hasFnAttribute(NewThunk); }));
}

void adoptThunks(Program &P) {
  for (Function *Body : findNewThunks(P.module())) {
    Body->removeFnAttr(NewThunk);
    Clone &Thunk = P.add(*Body);
    for (User *Call : Body->users()) {
      Clone &Caller = *P.cloneWithBody(cast<CallInst>(Call)->getFunction());
      Caller.Callees.insert(&Thunk);
      Thunk.Concurrent |= Caller.Concurrent;
      Thunk.ReachedFrom = &Caller;
    }
  }
}

} // namespace ebb
