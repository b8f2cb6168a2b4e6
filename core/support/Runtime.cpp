//===- Runtime.cpp - Calls into the runtime library -----------------------===//

#include "core/support/Runtime.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {

static FunctionCallee declareFromTable(Module &M, RuntimeFunction Which) {
  switch (Which) {
#define EBB_FUNCTION(Result, Name, Parameters)                                                     \
  case RuntimeFunction::Name##_:                                                                   \
    return declareRuntimeFunction<Result Parameters>(M, "__ebb_" #Name);
#include "runtime/abi/abi.def"
  }
  llvm_unreachable("not in abi.def");
}

FunctionCallee declare(Module &M, RuntimeFunction Which) {
  FunctionCallee Callee = declareFromTable(M, Which);
  auto *F = cast<Function>(Callee.getCallee());
  if (Which != RuntimeFunction::call_)
    F->setDoesNotThrow();
  if (Which == RuntimeFunction::stop_ || Which == RuntimeFunction::pieces_collide_)
    F->setDoesNotReturn();
  if (Which == RuntimeFunction::stop_ || Which == RuntimeFunction::grow_tape_)
    F->addFnAttr(Attribute::Cold);
  return Callee;
}

CallInst *emitRuntimeCall(IRBuilderBase &B, RuntimeFunction Which, ArrayRef<Value *> Arguments) {
  return B.CreateCall(declare(*B.GetInsertBlock()->getModule(), Which), Arguments);
}

std::optional<RuntimeFunction> runtimeCallee(const CallBase &Call) {
  return StringSwitch<std::optional<RuntimeFunction>>(Call.getCalledOperand()->getName())
#define EBB_FUNCTION(Result, Name, Parameters) .Case("__ebb_" #Name, RuntimeFunction::Name##_)
#include "runtime/abi/abi.def"
      .Default(std::nullopt);
}

void markRemovable(CallInst &Call) {
  Call.setOnlyReadsMemory();
  Call.setDoesNotThrow();
  Call.addFnAttr(Attribute::WillReturn);
}

static constexpr StringLiteral HelperPrefix = "ebb.helper.";

CallInst *emitHelperCall(IRBuilderBase &Caller, StringRef Name, Type *Result,
                         ArrayRef<Value *> Arguments,
                         function_ref<void(IRBuilderBase &, Function &)> Define) {
  Module &M = *Caller.GetInsertBlock()->getModule();
  std::string FullName = (HelperPrefix + Name).str();
  Function *Helper = M.getFunction(FullName);
  if (!Helper) {
    SmallVector<Type *> Parameters;
    for (Value *Argument : Arguments)
      Parameters.push_back(Argument->getType());
    Helper = Function::Create(FunctionType::get(Result, Parameters, /*isVarArg=*/false),
                              GlobalValue::InternalLinkage, FullName, M);
    Helper->setDoesNotThrow();
    Helper->addFnAttr(Attribute::NoInline);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Helper));
    Define(B, *Helper);
  }
  return Caller.CreateCall(Helper, Arguments);
}

bool callsHelper(const CallInst &Call) {
  return Call.getCalledOperand()->getName().starts_with(HelperPrefix);
}

/// Ends the block with a branch, moves to its rare side, and returns the usual one.
static BasicBlock *branchToRareCase(IRBuilderBase &B, Value *Condition) {
  Function *F = B.GetInsertBlock()->getParent();
  BasicBlock *Rare = BasicBlock::Create(B.getContext(), "", F);
  BasicBlock *Usual = BasicBlock::Create(B.getContext(), "", F);
  B.CreateCondBr(Condition, Rare, Usual, MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Rare);
  return Usual;
}

void emitRuntimeCallIf(IRBuilderBase &Caller, Value *Condition, RuntimeFunction Which,
                       ArrayRef<Value *> Arguments) {
  FunctionCallee Callee = declare(*Caller.GetInsertBlock()->getModule(), Which);
  SmallVector<Value *> All = {Condition};
  append_range(All, Arguments);
  auto Define = [&](IRBuilderBase &B, Function &Helper) {
    BasicBlock *Done = branchToRareCase(B, Helper.getArg(0));
    B.CreateCall(Callee, SmallVector<Value *>(make_pointer_range(drop_begin(Helper.args()))));
    B.CreateBr(Done);
    B.SetInsertPoint(Done);
    B.CreateRetVoid();
  };
  emitHelperCall(Caller, Callee.getCallee()->getName(), Caller.getVoidTy(), All, Define);
}

Value *emitTapeAllocation(IRBuilderBase &Caller, Value *Size) {
  auto Define = [](IRBuilderBase &B, Function &Helper) {
    Value *Bytes = Helper.getArg(0);
    Value *TopField = emitThreadField(B, offsetof(abi::ThreadState, tapeTop));
    Value *Top = B.CreateLoad(B.getPtrTy(), TopField);
    Value *End =
        B.CreateLoad(B.getPtrTy(), emitThreadField(B, offsetof(abi::ThreadState, tapeEnd)));
    Value *Next = B.CreatePtrAdd(Top, Bytes);
    BasicBlock *Fits = branchToRareCase(B, B.CreateICmpUGT(Next, End));
    B.CreateRet(emitRuntimeCall(B, RuntimeFunction::grow_tape_, {Bytes}));
    B.SetInsertPoint(Fits);
    B.CreateStore(Next, TopField);
    B.CreateRet(Top);
  };
  return emitHelperCall(Caller, "allocate", Caller.getPtrTy(), {Size}, Define);
}

void emitTapePrefetch(IRBuilderBase &Caller, Value *Slab) {
  constexpr int64_t CacheLine = 64, Ahead = 8192;
  auto Define = [](IRBuilderBase &B, Function &Helper) {
    Value *Field = emitThreadField(B, offsetof(abi::ThreadState, prefetched));
    Value *Target = B.CreatePtrAdd(Helper.getArg(0), B.getInt64(-Ahead));
    Value *Gap = B.CreatePtrDiff(B.getInt8Ty(), B.CreateLoad(B.getPtrTy(), Field), Target);
    B.CreateStore(Target, Field);
    Value *Bytes = B.CreateBinaryIntrinsic(Intrinsic::smin, Gap, B.getInt64(Ahead / 2));
    BasicBlock *Entry = B.GetInsertBlock(),
               *Again = BasicBlock::Create(B.getContext(), "", &Helper);
    BasicBlock *Done = BasicBlock::Create(B.getContext(), "", &Helper);
    B.CreateBr(Again);
    B.SetInsertPoint(Again);
    PHINode *At = B.CreatePHI(B.getInt64Ty(), 2);
    Value *Line = B.CreatePtrAdd(Target, At);
    B.CreateIntrinsic(
        B.getVoidTy(), Intrinsic::prefetch,
        {Line, /*Writes=*/B.getInt32(0), /*Locality=*/B.getInt32(2), /*Data=*/B.getInt32(1)});
    Value *Next = B.CreateAdd(At, B.getInt64(CacheLine));
    At->addIncoming(B.getInt64(0), Entry);
    At->addIncoming(Next, Again);
    B.CreateCondBr(B.CreateICmpSLT(Next, Bytes), Again, Done);
    B.SetInsertPoint(Done);
    B.CreateRetVoid();
  };
  emitHelperCall(Caller, "prefetch", Caller.getVoidTy(), {Slab}, Define);
}

void inlineRuntimeHelpers(Function &F) {
  // Inlining splits blocks, and a stack object outside the first one would be dynamic.
  for (Instruction &I : make_early_inc_range(drop_begin(F.getEntryBlock())))
    if (isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca())
      I.moveBefore(&F.getEntryBlock().front());
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && callsHelper(*Call) && !Call->getAttributes().hasFnAttr(Attribute::NoInline))
      Calls.push_back(Call);
  // Last first, so that each split of a block moves few instructions.
  for (CallInst *Call : reverse(Calls)) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info);
  }
}

Value *emitThreadField(IRBuilderBase &B, size_t Offset) {
  Module &M = *B.GetInsertBlock()->getModule();
  Type *StateType = ArrayType::get(B.getInt64Ty(), sizeof(abi::ThreadState) / sizeof(int64_t));
  auto *State = cast<GlobalVariable>(M.getOrInsertGlobal("__ebb_thread", StateType));
  State->setThreadLocal(true);
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), B.CreateThreadLocalAddress(State), Offset);
}

} // namespace ebb
