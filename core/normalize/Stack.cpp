//===- Stack.cpp - The derivatives of stack objects -----------------------===//

#include "core/normalize/Stack.h"

#include "core/normalize/ControlFlow.h"
#include "core/program/Program.h"
#include "core/support/Addresses.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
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

namespace {

/// Tells at the end of a frame whether the call has used an object. Many are only for the text of a
/// message, and otherwise need no clearing.
class UseFlags {
public:
  UseFlags(BasicBlock &End, const LoopInfo &Loops, const DominatorTree &Dominators)
      : Loops(Loops), Dominators(Dominators) {
    for (const DomTreeNode *Node = Dominators.getNode(&End); Node; Node = Node->getIDom())
      if (!Loops.getLoopFor(Node->getBlock()))
        Spine.push_back(Node->getBlock());
    std::reverse(Spine.begin(), Spine.end());
  }

  /// A function may have thousands of objects, so this looks only at the blocks around their uses.
  Value *flagOf(AllocaInst &Object) const {
    LLVMContext &Context = Object.getContext();
    SSAUpdater IsUsed;
    IsUsed.Initialize(Type::getInt1Ty(Context), "used");
    df_iterator_default_set<BasicBlock *> Seen;
    size_t First = Spine.size(), Last = 0;
    for (BasicBlock *Way : findWaysToUses(Object)) {
      size_t Below =
          partition_point(Spine,
                          [&](BasicBlock *Block) { return Dominators.dominates(Block, Way); }) -
          Spine.begin();
      if (Spine[Below - 1] == Way)
        return ConstantInt::getTrue(Context);
      if (Below == Spine.size())
        continue;
      First = std::min(First, Below - 1);
      Last = std::max(Last, Below);
      IsUsed.AddAvailableValue(Way, ConstantInt::getTrue(Context));
      Seen.insert(Way);
    }
    if (Seen.empty())
      return ConstantInt::getFalse(Context);
    if (!is_contained(depth_first_ext(Spine[First], Seen), Spine[Last]))
      return ConstantInt::getTrue(Context);
    IsUsed.AddAvailableValue(Spine[First], ConstantInt::getFalse(Context));
    return IsUsed.GetValueAtEndOfBlock(Spine[Last]);
  }

private:
  /// The blocks, outside all loops, of which one must run before an object is used.
  SmallSetVector<BasicBlock *, 4> findWaysToUses(AllocaInst &Object) const {
    SmallSetVector<BasicBlock *, 4> Ways;
    forEachEndUse(Object, [&](const Use &U) {
      auto *By = cast<Instruction>(U.getUser());
      if (const Loop *L = Loops.getLoopFor(By->getParent()); !startsLifetime(*By))
        Ways.insert(L ? L->getOutermostLoop()->getLoopPreheader() : By->getParent());
    });
    return Ways;
  }

  const LoopInfo &Loops;
  const DominatorTree &Dominators;
  /// The blocks outside all loops that every way to the end passes, in their order.
  SmallVector<BasicBlock *> Spine;
};

} // namespace

void insertStackClears(Function &F, const Program &P, Optimizer &Opt) {
  ReturnInst *Return = findReturn(F);
  if (!Return)
    return;
  IRBuilder<> B(endOfFrame(*Return));
  UseFlags Used(*B.GetInsertBlock(), Opt.get<LoopAnalysis>(F), Opt.get<DominatorTreeAnalysis>(F));
  bool AnyVariable = false;
  for (AllocaInst *Object : findMirroredObjects(F, P)) {
    if (!Object->isStaticAlloca()) {
      AnyVariable = true;
      continue;
    }
    Value *Flag = P.options().Analyses ? Used.flagOf(*Object) : B.getTrue();
    if (Flag != B.getFalse())
      emitRuntimeCall(B, RuntimeFunction::clear_,
                      {Object, B.CreateSelect(Flag, emitSizeOf(B, *Object), B.getInt64(0))});
  }
  if (!AnyVariable)
    return;
  emitClearDownFrom(IRBuilder<>(&F.getEntryBlock().front()).CreateStackSave(), endOfFrame(*Return));
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      if (Call->getIntrinsicID() == Intrinsic::stackrestore)
        emitClearDownFrom(Call->getArgOperand(0), Call);
}

} // namespace ebb
