//===- Stack.cpp - The derivatives of stack objects -----------------------===//

#include "core/normalize/Stack.h"

#include "core/normalize/ControlFlow.h"
#include "core/program/Program.h"
#include "core/support/Addresses.h"
#include "core/support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

/// `IsAllowed` names the calls that may be given the address.
static bool isOnlyAccessed(const Value *Pointer, function_ref<bool(const CallBase &)> IsAllowed) {
  return allEndUses(*Pointer, [&](const Use &U) {
    return isAccess(U) || (isa<CallBase>(U.getUser()) && IsAllowed(*cast<CallBase>(U.getUser())));
  });
}

static const AllocaInst *stackObjectOf(const Value *Pointer) {
  while (const auto *Element = dyn_cast<GetElementPtrInst>(Pointer))
    Pointer = Element->getPointerOperand();
  return dyn_cast<AllocaInst>(Pointer);
}

LocalObjects::LocalObjects(Function &F, const Program &P) {
  // Each lane's slots add to a frame, and large frames overflow the stacks of worker threads.
  uint64_t Largest = 16384 / std::max(P.mode().Shape.tangents, P.mode().Shape.adjoints);
  auto KeepsNoAddress = [](const CallBase &Call) {
    return isa<MemIntrinsic>(Call) || isStackClear(Call);
  };
  for (Instruction &I : instructions(F)) {
    auto *Object = dyn_cast<AllocaInst>(&I);
    if (!Object || !P.options().Analyses || !isOnlyAccessed(Object, KeepsNoAddress))
      continue;
    Unshared.insert(Object);
    if (Object->isStaticAlloca() && *Object->getAllocationSize(F.getDataLayout()) <= Largest &&
        isOnlyAccessed(Object, IsaPred<MemSetInst>))
      Objects.insert(Object);
  }
}

const AllocaInst *LocalObjects::objectOf(const Value *Pointer) const {
  const AllocaInst *Object = stackObjectOf(Pointer);
  return Objects.contains(Object) ? Object : nullptr;
}

bool LocalObjects::isUnshared(const Value *Pointer) const {
  return Unshared.contains(stackObjectOf(Pointer));
}

static constexpr StringLiteral LifetimeStart = "ebb.lifetime_start";

void markLifetimeStart(Instruction &Before, Value &Object) {
  IRBuilder<> B(&Before);
  if (isa<AllocaInst>(Object))
    B.CreateLoad(B.getInt8Ty(), &Object)
        ->setMetadata(LifetimeStart, MDNode::get(B.getContext(), {}));
}

bool startsLifetime(const Instruction &I) { return I.hasMetadata(LifetimeStart); }

bool isStackClear(const CallBase &Call) { return runtimeCallee(Call) == RuntimeFunction::clear_; }

Value *emitSizeOf(IRBuilderBase &B, AllocaInst &Object) {
  uint64_t Size = Object.getDataLayout().getTypeAllocSize(Object.getAllocatedType());
  return B.CreateMul(B.CreateZExtOrTrunc(Object.getArraySize(), B.getInt64Ty()), B.getInt64(Size));
}

/// Clears the objects of variable size that were made since the stack stood at `Mark`.
static void emitClearDownFrom(Value *Mark, Instruction *Before) {
  IRBuilder<> B(Before);
  Value *Top = B.CreateStackSave();
  emitRuntimeCall(B, RuntimeFunction::clear_, {Top, B.CreatePtrDiff(B.getInt8Ty(), Mark, Top)});
}

Instruction *endOfFrame(ReturnInst &Return) {
  BasicBlock *Before = Return.getParent()->getSinglePredecessor();
  bool Shared =
      Before && isa<BranchInst>(Before->getTerminator()) &&
      any_of(successors(Before), [](BasicBlock *Next) { return isa<ResumeInst>(Next->front()); });
  return Shared ? Before->getTerminator() : &Return;
}

SmallVector<AllocaInst *> findMirroredObjects(Function &F, const Program &P) {
  LocalObjects Locals(F, P);
  SmallVector<AllocaInst *> Found;
  unsigned Smallest = realSize(P.planes().list().back());
  for (Instruction &I : instructions(F))
    if (auto *Object = dyn_cast<AllocaInst>(&I); Object && !Locals.objectOf(Object))
      if (!Object->isStaticAlloca() || *Object->getAllocationSize(F.getDataLayout()) >= Smallest)
        Found.push_back(Object);
  return Found;
}

void insertStackClears(Function &F, const Program &P) {
  ReturnInst *Return = findReturn(F);
  if (!Return)
    return;
  IRBuilder<> B(endOfFrame(*Return));
  bool AnyVariable = false;
  for (AllocaInst *Object : findMirroredObjects(F, P))
    if (Object->isStaticAlloca())
      emitRuntimeCall(B, RuntimeFunction::clear_, {Object, emitSizeOf(B, *Object)});
    else
      AnyVariable = true;
  if (!AnyVariable)
    return;
  emitClearDownFrom(IRBuilder<>(&F.getEntryBlock().front()).CreateStackSave(), endOfFrame(*Return));
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      if (Call->getIntrinsicID() == Intrinsic::stackrestore)
        emitClearDownFrom(Call->getArgOperand(0), Call);
}

} // namespace ebb
