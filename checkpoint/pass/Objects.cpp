//===- Objects.cpp - Stack objects that outlast their frame ---------------===//
//
// A function's objects form a list on the heap (checkpoint/runtime/objects.cpp), whose head takes
// the place of the stack pointer. An exception that passes through a function with no cleanup of
// its own leaks them.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace ebb::checkpoint {

static void replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

static Value *emitObjectLike(IRBuilderBase &B, AllocaInst &Object, Value *Newest) {
  uint64_t Element = Object.getDataLayout().getTypeAllocSize(Object.getAllocatedType());
  Value *Count = B.CreateZExtOrTrunc(Object.getArraySize(), B.getInt64Ty());
  CallInst *Pushed = EBB_EMIT(B, __ebb_push_object, Newest, B.CreateMul(Count, B.getInt64(Element)),
                              B.getInt64(Object.getAlign().value()));
  Pushed->addRetAttr(Attribute::NoAlias);
  Pushed->addRetAttr(Attribute::getWithAlignment(B.getContext(), Object.getAlign()));
  Pushed->takeName(&Object);
  return Pushed;
}

void moveToHeap(Function &F, Objects Which) {
  auto Moves = [&](Instruction &I) {
    return isa<AllocaInst>(I) && (Which == Objects::All || !cast<AllocaInst>(I).isStaticAlloca());
  };
  if (none_of(instructions(F), Moves))
    return;
  SmallVector<Instruction *> Original(make_pointer_range(instructions(F)));
  IRBuilder<> B(&F.front().front());
  Value *None = ConstantPointerNull::get(B.getPtrTy());
  AllocaInst *Head = B.CreateAlloca(B.getPtrTy());
  B.CreateStore(None, Head);
  auto Newest = [&] { return B.CreateLoad(B.getPtrTy(), Head); };
  for (Instruction *I : Original) {
    B.SetInsertPoint(I);
    auto *Intrinsic = dyn_cast<IntrinsicInst>(I);
    Intrinsic::ID ID = Intrinsic ? Intrinsic->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (Moves(*I)) {
      Value *Object = emitObjectLike(B, cast<AllocaInst>(*I), Newest());
      B.CreateStore(Object, Head);
      replace(*I, Object);
    } else if (ID == Intrinsic::stacksave) {
      replace(*I, Newest());
    } else if (ID == Intrinsic::stackrestore) {
      EBB_EMIT(B, __ebb_pop_objects, Newest(), I->getOperand(0));
      B.CreateStore(I->getOperand(0), Head);
      I->eraseFromParent();
    } else if (isa<ReturnInst, ResumeInst>(I)) {
      EBB_EMIT(B, __ebb_pop_objects, Newest(), None);
    } else if (Which == Objects::All && I->isLifetimeStartOrEnd()) {
      I->eraseFromParent();
    }
  }
  DominatorTree Dominators(F);
  PromoteMemToReg({Head}, Dominators);
}

} // namespace ebb::checkpoint
