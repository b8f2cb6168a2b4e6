//===- Calls.cpp - One calling convention for all clones ------------------===//

#include "core/program/Calls.h"

#include "core/support/Diagnostics.h"
#include "core/support/LLVMVersions.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {

SmallVector<CallBase *> callsIn(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  return Calls;
}

SmallVector<CallBase *> callsOf(const Module &M, const Twine &Name) {
  SmallVector<CallBase *> Calls;
  if (Function *F = M.getFunction(Name.str()))
    for (Use &U : F->uses())
      if (auto *Call = dyn_cast<CallBase>(U.getUser()); Call && Call->isCallee(&U))
        Calls.push_back(Call);
  return Calls;
}

Function *calleeOf(const CallBase &Call) {
  return dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
}

StringRef declaredName(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  return Callee && Callee->isDeclaration() ? Callee->getName() : "";
}

static constexpr StringLiteral ReportAttribute = "ebb-report";

void markReport(CallBase &Call) {
  Call.addFnAttr(Attribute::get(Call.getContext(), ReportAttribute));
}

bool isReport(const Instruction &I) {
  return isa<CallInst>(I) && cast<CallInst>(I).hasFnAttr(ReportAttribute);
}

CallInst *emitEffect(IRBuilderBase &B, FunctionCallee Callee, ArrayRef<Value *> Arguments) {
  cast<Function>(Callee.getCallee())->setDoesNotThrow();
  return B.CreateCall(Callee, Arguments);
}

AllocaInst *createStackSlot(Function &F, Type *T, MaybeAlign Least) {
  AllocaInst *Slot = IRBuilder<>(&*F.getEntryBlock().begin()).CreateAlloca(T);
  Slot->setAlignment(std::max(Slot->getAlign(), Least.valueOrOne()));
  return Slot;
}

static void copyByValueArguments(Function &F) {
  for (Argument &Parameter : F.args()) {
    if (!Parameter.hasByValAttr())
      continue;
    Type *T = Parameter.getParamByValType();
    AllocaInst *Copy = createStackSlot(F, T, Parameter.getParamAlign());
    Parameter.replaceAllUsesWith(Copy);
    IRBuilder<>(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
        .CreateMemCpy(Copy, Copy->getAlign(), &Parameter, F.getDataLayout().getABITypeAlign(T),
                      F.getDataLayout().getTypeAllocSize(T));
    F.removeParamAttrs(Parameter.getArgNo(),
                       AttributeMask(F.getAttributes().getParamAttrs(Parameter.getArgNo())));
  }
}

/// The x86-64 va_list: offsets into the saved registers, and the arguments that were in memory.
/// With both offsets at their ends, va_arg takes every argument from memory.
static void lowerArgumentLists(Function &F) {
  constexpr unsigned IntegersUsedUp = 48, RealsUsedUp = 176, ListSize = 24;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isa<VAStartInst, VACopyInst, VAEndInst>(I))
      continue;
    IRBuilder<> B(&I);
    if (auto *Start = dyn_cast<VAStartInst>(&I)) {
      Value *List = Start->getArgList();
      B.CreateStore(B.getInt32(IntegersUsedUp), List);
      B.CreateStore(B.getInt32(RealsUsedUp), B.CreatePtrAdd(List, B.getInt64(4)));
      B.CreateStore(F.getArg(F.arg_size() - 1), B.CreatePtrAdd(List, B.getInt64(8)));
    } else if (auto *Copy = dyn_cast<VACopyInst>(&I)) {
      B.CreateMemCpy(Copy->getDest(), Align(8), Copy->getSrc(), Align(8), ListSize);
    }
    I.eraseFromParent();
  }
}

/// The addresses in a computed goto's tables are those of the original's labels.
static void compareLabels(Function &Original, Function &F, ValueToValueMapTy &VMap) {
  SmallDenseMap<BasicBlock *, BlockAddress *> Labels;
  for (BasicBlock &Block : Original)
    if (BlockAddress *Label = BlockAddress::lookup(&Block)) {
      auto *Copy = cast<BasicBlock>(VMap[&Block]);
      BlockAddress::get(Copy)->replaceAllUsesWith(Labels[Copy] = Label);
      BlockAddress::get(Copy)->destroyConstant();
    }
  for (BasicBlock &Block : F) {
    auto *Jump = dyn_cast<IndirectBrInst>(Block.getTerminator());
    if (!Jump || !Jump->getNumSuccessors())
      continue;
    IRBuilder<> B(Jump);
    Value *Choice = B.getInt32(0);
    for (unsigned I = 1; I != Jump->getNumSuccessors(); ++I)
      Choice = B.CreateSelect(B.CreateICmpEQ(Jump->getAddress(), Labels[Jump->getSuccessor(I)]),
                              B.getInt32(I), Choice);
    SwitchInst *Switch = B.CreateSwitch(Choice, Jump->getSuccessor(0));
    for (unsigned I = 1; I != Jump->getNumSuccessors(); ++I)
      Switch->addCase(B.getInt32(I), Jump->getSuccessor(I));
    Jump->eraseFromParent();
  }
}

void dropEffectAttributes(Function &F) {
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoFree, Attribute::NoSync, Attribute::NoRecurse,
        Attribute::WillReturn, Attribute::Speculatable, Attribute::NoCallback, Attribute::AllocKind,
        Attribute::AllocSize})
    F.removeFnAttr(Kind);
  F.removeFnAttr("alloc-family");
  for (Argument &Parameter : F.args())
    for (Attribute::AttrKind Kind :
         {CaptureAttribute, Attribute::ReadNone, Attribute::ReadOnly, Attribute::WriteOnly,
          Attribute::Returned, Attribute::StructRet, Attribute::Writable, Attribute::DeadOnUnwind})
      Parameter.removeAttr(Kind);
}

Function &createClone(Function &Original) {
  SmallVector<Type *> Parameters(Original.getFunctionType()->params());
  if (Original.isVarArg())
    Parameters.push_back(PointerType::getUnqual(Original.getContext()));
  Function &F = *Function::Create(FunctionType::get(Original.getReturnType(), Parameters, false),
                                  GlobalValue::ExternalLinkage, Original.getName() + ".clone",
                                  Original.getParent());
  ValueToValueMapTy VMap;
  for (auto [Old, New] : zip(Original.args(), F.args()))
    VMap[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(&F, &Original, VMap, CloneFunctionChangeType::LocalChangesOnly, Returns);
  F.setLinkage(GlobalValue::InternalLinkage);
  F.setCallingConv(CallingConv::C);
  F.setSection("");
  for (Attribute::AttrKind Kind :
       {Attribute::OptimizeNone, Attribute::NoInline, Attribute::AlwaysInline, Attribute::MinSize})
    F.removeFnAttr(Kind);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    I.dropDbgRecords();
    I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    if (isa<DbgInfoIntrinsic>(I))
      I.eraseFromParent();
  }
  copyByValueArguments(F);
  lowerArgumentLists(F);
  compareLabels(Original, F, VMap);
  return F;
}

CallBase &createCallLike(CallBase &Old, FunctionCallee Callee, ArrayRef<Value *> Arguments) {
  IRBuilder<> B(&Old);
  CallBase *New;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Old))
    New = B.CreateInvoke(Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(), Arguments);
  else
    New = B.CreateCall(Callee, Arguments);
  copyPlace(Old, *New);
  return *New;
}

CallBase &replaceCall(CallBase &Old, FunctionCallee Callee, ArrayRef<Value *> Arguments) {
  CallBase &New = createCallLike(Old, Callee, Arguments);
  if (!Old.use_empty())
    Old.replaceAllUsesWith(&New);
  Old.eraseFromParent();
  return New;
}

/// Stores a call's variadic arguments as they would lie on the stack.
static Value *spillVariadicArguments(CallBase &Call) {
  const DataLayout &DL = Call.getDataLayout();
  IRBuilder<> B(&Call);
  AllocaInst *Area = createStackSlot(*Call.getFunction(), B.getInt8Ty(), Align(64));
  uint64_t Size = 0;
  for (unsigned I = Call.getFunctionType()->getNumParams(); I != Call.arg_size(); ++I) {
    Value *Argument = Call.getArgOperand(I);
    Type *T = Call.isByValArgument(I) ? Call.getParamByValType(I) : Argument->getType();
    Align Alignment = std::max(Align(8), DL.getABITypeAlign(T));
    Size = alignTo(Size, Alignment);
    Value *Slot = B.CreateInBoundsPtrAdd(Area, B.getInt64(Size));
    if (Call.isByValArgument(I))
      B.CreateMemCpy(Slot, Alignment, Argument, DL.getABITypeAlign(T), DL.getTypeAllocSize(T));
    else
      B.CreateAlignedStore(Argument, Slot, Alignment);
    Size += DL.getTypeAllocSize(T);
  }
  Area->setAllocatedType(ArrayType::get(B.getInt8Ty(), alignTo(Size, Align(8))));
  return Area;
}

CallBase &callClone(CallBase &Call, Function &Clone) {
  SmallVector<Value *> Arguments(Call.arg_begin(),
                                 Call.arg_begin() + Call.getFunctionType()->getNumParams());
  if (Call.getFunctionType()->isVarArg())
    Arguments.push_back(spillVariadicArguments(Call));
  return replaceCall(Call, &Clone, Arguments);
}

static StructType *packTypeOf(FunctionType *Signature) {
  SmallVector<Type *> Fields(Signature->params());
  if (!Signature->getReturnType()->isVoidTy())
    Fields.push_back(Signature->getReturnType());
  return StructType::get(Signature->getContext(), Fields);
}

void copyTargetAttributes(const Function &From, Function &To) {
  for (Attribute Each : From.getAttributes().getFnAttrs())
    if (Each.isStringAttribute() || Each.hasAttribute(Attribute::UWTable))
      To.addFnAttr(Each);
}

Function &createEntry(Function &Target) {
  LLVMContext &Context = Target.getContext();
  Function &Entry = *Function::Create(functionTypeFor(Context, decltype(abi::Entry::untaped)()),
                                      GlobalValue::InternalLinkage, Target.getName() + ".entry",
                                      Target.getParent());
  copyTargetAttributes(Target, Entry);
  IRBuilder<> B(BasicBlock::Create(Context, "", &Entry));
  StructType *Pack = packTypeOf(Target.getFunctionType());
  SmallVector<Value *> Arguments;
  for (auto [Index, T] : enumerate(Target.getFunctionType()->params()))
    Arguments.push_back(B.CreateLoad(T, B.CreateStructGEP(Pack, Entry.getArg(0), Index)));
  CallInst *Call = B.CreateCall(&Target, Arguments);
  Call->setCallingConv(Target.getCallingConv());
  Call->setAttributes(Target.getAttributes().removeFnAttributes(Context));
  if (!Call->getType()->isVoidTy())
    B.CreateStore(Call, B.CreateStructGEP(Pack, Entry.getArg(0), Arguments.size()));
  B.CreateRetVoid();
  return Entry;
}

CallBase &callThroughRuntime(CallBase &Call) {
  StructType *PackType = packTypeOf(Call.getFunctionType());
  AllocaInst *Pack = createStackSlot(*Call.getFunction(), PackType);
  Instruction *After = Call.getNextNode();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    After =
        SplitBlockPredecessors(Invoke->getNormalDest(), {Call.getParent()}, "")->getTerminator();
  IRBuilder<> B(&Call);
  unsigned Count = Call.getFunctionType()->getNumParams();
  for (unsigned I = 0; I != Count; ++I)
    B.CreateStore(Call.getArgOperand(I), B.CreateStructGEP(PackType, Pack, I));
  CallBase &New = createCallLike(
      Call, declare(*Call.getModule(), RuntimeFunction::call_),
      {Call.getCalledOperand(), Pack, B.CreateGlobalString("a call " + describePlace(Call))});
  B.SetInsertPoint(After);
  if (!Call.use_empty())
    Call.replaceAllUsesWith(B.CreateLoad(Call.getType(), B.CreateStructGEP(PackType, Pack, Count)));
  Call.eraseFromParent();
  return New;
}

} // namespace ebb
