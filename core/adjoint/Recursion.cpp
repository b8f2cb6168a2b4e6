//===- Recursion.cpp - Room on the stack for recursive variants -----------===//

#include "core/adjoint/Recursion.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/Runtime.h"
#include "runtime/abi/stack_room.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

/// Finds the targets of the back edges of a depth-first search through the callers. Each cycle has
/// one.
class CycleHeads {
public:
  explicit CycleHeads(ArrayRef<Function *> Functions) {
    for (Function *F : Functions)
      States[F] = Unseen;
    for (Function *F : Functions)
      visit(*F);
  }

  SetVector<Function *> Found;

private:
  enum State { Foreign, Unseen, Open, Done };

  void visit(Function &F) {
    if (States.lookup(&F) == Open)
      Found.insert(&F);
    if (States.lookup(&F) != Unseen)
      return;
    States[&F] = Open;
    for (User *By : F.users())
      if (auto *Call = dyn_cast<CallBase>(By); Call && Call->getCalledFunction() == &F)
        visit(*Call->getFunction());
    States[&F] = Done;
  }

  DenseMap<const Function *, State> States;
};

/// A variant's arguments, and then its result if it has one.
StructType *packTypeOf(const Function &F) {
  SmallVector<Type *> Fields(F.getFunctionType()->params());
  if (!F.getReturnType()->isVoidTy())
    Fields.push_back(F.getReturnType());
  return StructType::get(F.getContext(), Fields);
}

/// Starts a function that is compiled for the same processor as `F`.
Function *startHelper(IRBuilderBase &B, Function &F, FunctionType *Signature, StringRef Suffix) {
  Function *Helper = Function::Create(Signature, GlobalValue::InternalLinkage, F.getName() + Suffix,
                                      F.getParent());
  Helper->addFnAttrs(AttrBuilder(F.getContext(), F.getAttributes().getFnAttrs()));
  for (Attribute::AttrKind Kind : {Attribute::AlwaysInline, Attribute::Hot, Attribute::Memory})
    Helper->removeFnAttr(Kind);
  Helper->addFnAttr(Attribute::NoInline);
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", Helper));
  return Helper;
}

/// A function that calls `F` on a pack.
Function *emitUnpacker(Function &F) {
  IRBuilder<> B(F.getContext());
  auto *Signature = FunctionType::get(B.getVoidTy(), B.getPtrTy(), /*isVarArg=*/false);
  Function *Unpacker = startHelper(B, F, Signature, ".unpack");
  auto Field = [&](unsigned I) { return B.CreateStructGEP(packTypeOf(F), Unpacker->getArg(0), I); };
  SmallVector<Value *> Arguments;
  for (Argument &Parameter : F.args())
    Arguments.push_back(B.CreateLoad(Parameter.getType(), Field(Parameter.getArgNo())));
  CallInst *Call = B.CreateCall(&F, Arguments);
  Call->setCallingConv(F.getCallingConv());
  Call->setIsNoInline();
  if (!Call->getType()->isVoidTy())
    B.CreateStore(Call, Field(F.arg_size()));
  B.CreateRetVoid();
  return Unpacker;
}

/// A function like `F` that has the runtime call `F`. Its pack stays out of the frames of `F`.
Function *emitDetour(Function &F) {
  IRBuilder<> B(F.getContext());
  Function *Detour = startHelper(B, F, F.getFunctionType(), ".detour");
  Value *Pack = B.CreateAlloca(packTypeOf(F));
  auto Field = [&](unsigned I) { return B.CreateStructGEP(packTypeOf(F), Pack, I); };
  for (Argument &Parameter : Detour->args())
    B.CreateStore(&Parameter, Field(Parameter.getArgNo()));
  B.CreateCall(EBB_DECLARE(*F.getParent(), __ebb_call_with_room), {emitUnpacker(F), Pack});
  Type *Result = F.getReturnType();
  Result->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(B.CreateLoad(Result, Field(F.arg_size())));
  return Detour;
}

Value *emitRoomTest(IRBuilderBase &B, Module &M) {
  Type *Word = B.getInt64Ty();
  Type *RoomType = ArrayType::get(Word, sizeof(abi::StackRoom) / sizeof(int64_t));
  auto *Variable = cast<GlobalVariable>(M.getOrInsertGlobal("__ebb_stack_room", RoomType));
  Variable->setThreadLocal(true);
  Value *Room = B.CreateThreadLocalAddress(Variable);
  auto Load = [&](size_t Offset) {
    LoadInst *Field = B.CreateLoad(Word, B.CreateInBoundsPtrAdd(Room, B.getInt64(Offset)));
    markTapeAccess(*Field);
    return Field;
  };
  Value *Pointer = B.CreatePtrToInt(B.CreateStackSave(), Word);
  Value *Height = B.CreateSub(Pointer, Load(offsetof(abi::StackRoom, begin)));
  return B.CreateICmpULT(Height, Load(offsetof(abi::StackRoom, bytes)));
}

void insertGuard(Function &F) {
  LLVMContext &Context = F.getContext();
  BasicBlock *Body = &F.getEntryBlock();
  BasicBlock *Test = BasicBlock::Create(Context, "room", &F, Body);
  BasicBlock *Short = BasicBlock::Create(Context, "no.room", &F);
  for (Instruction &I : make_early_inc_range(*Body))
    if (auto *Object = dyn_cast<AllocaInst>(&I); Object && isa<Constant>(Object->getArraySize()))
      Object->moveBefore(*Test, Test->end());
  IRBuilder<> B(Test);
  B.CreateCondBr(emitRoomTest(B, *F.getParent()), Body, Short,
                 MDBuilder(Context).createLikelyBranchWeights());
  B.SetInsertPoint(Short);
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  Value *Result = B.CreateCall(emitDetour(F), Arguments);
  Result->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Result);
}

void emitWillUseStack(IRBuilderBase &B, Value *Bytes) {
  CallInst *Call =
      B.CreateCall(EBB_DECLARE(*B.GetInsertBlock()->getModule(), __ebb_will_use_stack), Bytes);
  Call->setOnlyAccessesInaccessibleMemory();
  Call->setDoesNotThrow();
}

/// A frame is made before the function's first instruction, so another function must announce it.
void announceFrame(Function &F, uint64_t Bytes) {
  IRBuilder<> B(F.getContext());
  Function *Herald = startHelper(B, F, F.getFunctionType(), ".herald");
  Herald->setCallingConv(F.getCallingConv());
  F.replaceAllUsesWith(Herald);
  emitWillUseStack(B, B.getInt64(Bytes));
  CallInst *Call = B.CreateCall(&F, SmallVector<Value *>(make_pointer_range(Herald->args())));
  Call->setCallingConv(F.getCallingConv());
  Call->setIsNoInline();
  Call->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
}

void announceLargeObjects(Function &F) {
  constexpr uint64_t LargeFrame = 64 << 10;
  uint64_t FrameBytes = 0;
  for (Instruction &I : instructions(F)) {
    auto *Object = dyn_cast<AllocaInst>(&I);
    if (!Object)
      continue;
    if (std::optional<TypeSize> Bytes = Object->getAllocationSize(F.getDataLayout())) {
      FrameBytes += *Bytes;
      continue;
    }
    IRBuilder<> B(Object);
    uint64_t Each = F.getDataLayout().getTypeAllocSize(Object->getAllocatedType());
    emitWillUseStack(
        B, B.CreateMul(B.CreateZExt(Object->getArraySize(), B.getInt64Ty()), B.getInt64(Each)));
  }
  if (FrameBytes >= LargeFrame)
    announceFrame(F, FrameBytes);
}

} // namespace

void guardRecursion(const Program &P, const VariantTable &Table) {
  SmallVector<Function *> Generated;
  for (const Clone &C : P.clones()) {
    const Variants &Each = Table.at(&C);
    for (Function *F : {Each.Forward, Each.Reverse, Each.Untaped})
      if (F)
        Generated.push_back(F);
  }
  CycleHeads Heads(Generated);
  for (Function *F : Heads.Found)
    insertGuard(*F);
  for (Function *F : Generated)
    announceLargeObjects(*F);
}

} // namespace ebb
