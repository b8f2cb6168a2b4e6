//===- Runtime.cpp - Calls into the runtime library -----------------------===//

#include "core/Runtime.h"

using namespace llvm;

namespace ebb {

static FunctionCallee declareFromTable(Module &M, RuntimeFunction Which) {
  switch (Which) {
#define EBB_FUNCTION(Result, Name, Parameters)                                                     \
  case RuntimeFunction::Name##_:                                                                   \
    return declareRuntimeFunction<Result Parameters>(M, "__ebb_" #Name);
#include "runtime/abi.def"
  }
  llvm_unreachable("not in abi.def");
}

FunctionCallee declare(Module &M, RuntimeFunction Which) {
  FunctionCallee Callee = declareFromTable(M, Which);
  auto *F = cast<Function>(Callee.getCallee());
  if (Which != RuntimeFunction::call_)
    F->setDoesNotThrow();
  if (Which == RuntimeFunction::stop_)
    F->setDoesNotReturn();
  if (Which == RuntimeFunction::stop_ || Which == RuntimeFunction::grow_tape_)
    F->addFnAttr(Attribute::Cold);
  return Callee;
}

CallInst *emitRuntimeCall(IRBuilderBase &B, RuntimeFunction Which, ArrayRef<Value *> Arguments) {
  return B.CreateCall(declare(*B.GetInsertBlock()->getModule(), Which), Arguments);
}

Value *emitThreadField(IRBuilderBase &B, size_t Offset) {
  Module &M = *B.GetInsertBlock()->getModule();
  Type *StateType = ArrayType::get(B.getInt64Ty(), sizeof(abi::ThreadState) / sizeof(int64_t));
  auto *State = cast<GlobalVariable>(M.getOrInsertGlobal("__ebb_thread", StateType));
  State->setThreadLocal(true);
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), B.CreateThreadLocalAddress(State), Offset);
}

} // namespace ebb
