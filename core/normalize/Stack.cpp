//===- Stack.cpp - The derivatives of stack objects -----------------------===//

#include "core/normalize/Stack.h"

#include "core/normalize/ControlFlow.h"
#include "core/program/Program.h"
#include "core/support/Addresses.h"
#include "core/support/Runtime.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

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

/// The blocks, outside all loops, of which one must run before an object is used.
static SmallSetVector<BasicBlock *, 4> findWaysToUses(AllocaInst &Object, const LoopInfo &Loops) {
  SmallSetVector<BasicBlock *, 4> Ways;
  allEndUses(Object, [&](const Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    if (const Loop *L = Loops.getLoopFor(By->getParent()); !startsLifetime(*By))
      Ways.insert(L ? L->getOutermostLoop()->getLoopPreheader() : By->getParent());
    return true;
  });
  return Ways;
}

/// How much of an object needs clearing at `End`: nothing, unless this call has used it. Many are
/// only for the text of a message.
static Value *emitUsedSizeOf(AllocaInst &Object, Instruction &End, const LoopInfo &Loops) {
  IRBuilder<> B(&End);
  BasicBlock *Entry = &End.getFunction()->getEntryBlock();
  SmallSetVector<BasicBlock *, 4> Ways = findWaysToUses(Object, Loops);
  df_iterator_default_set<BasicBlock *> Seen;
  Seen.insert(Ways.begin(), Ways.end());
  if (!is_contained(depth_first_ext(Entry, Seen), End.getParent()))
    return emitSizeOf(B, Object);
  SSAUpdater IsUsed;
  IsUsed.Initialize(B.getInt1Ty(), "used");
  IsUsed.AddAvailableValue(Entry, B.getFalse());
  for (BasicBlock *Way : Ways)
    IsUsed.AddAvailableValue(Way, B.getTrue());
  Value *Used = IsUsed.GetValueAtEndOfBlock(End.getParent());
  return B.CreateSelect(Used, emitSizeOf(B, Object), B.getInt64(0));
}

void insertStackClears(Function &F, const Program &P, const LoopInfo &Loops) {
  ReturnInst *Return = findReturn(F);
  if (!Return)
    return;
  IRBuilder<> B(endOfFrame(*Return));
  bool AnyVariable = false;
  for (AllocaInst *Object : findMirroredObjects(F, P))
    if (!Object->isStaticAlloca())
      AnyVariable = true;
    else if (Value *Size = P.options().Analyses
                               ? emitUsedSizeOf(*Object, *endOfFrame(*Return), Loops)
                               : emitSizeOf(B, *Object);
             Size != B.getInt64(0))
      emitRuntimeCall(B, RuntimeFunction::clear_, {Object, Size});
  if (!AnyVariable)
    return;
  emitClearDownFrom(IRBuilder<>(&F.getEntryBlock().front()).CreateStackSave(), endOfFrame(*Return));
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      if (Call->getIntrinsicID() == Intrinsic::stackrestore)
        emitClearDownFrom(Call->getArgOperand(0), Call);
}

} // namespace ebb
