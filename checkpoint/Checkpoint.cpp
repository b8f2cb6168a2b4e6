//===- Checkpoint.cpp - Marked loops --------------------------------------===//
//
// In reverse mode a marked loop becomes a function that runs one step, and runtime/checkpoint calls
// it in whatever order the schedule needs. Three rewrites make that possible:
//
//  - Outlining.cpp cuts the step out of its function.
//  - Objects.cpp keeps alive the stack objects that a replay may use.
//  - Writes.cpp tells the runtime what memory is written, which is all that snapshots hold.
//
// A program with no marked loop gets none of this, and neither does forward mode.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/Checkpoint.h"

#include "checkpoint/Rewrites.h"
#include "core/Diagnostics.h"
#include "core/Runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb::checkpoint {

static FunctionCallee declareFromTable(Module &M, Routine Which) {
  switch (Which) {
#define EBB_CHECKPOINT_FUNCTION(Result, Name, Parameters, HasReverse)                              \
  case Routine::Name##_:                                                                           \
    return declareRuntimeFunction<Result Parameters>(M, "__ebb_" #Name);
#include "runtime/checkpoint/abi.def"
  }
  llvm_unreachable("not in abi.def");
}

FunctionCallee declare(Module &M, Routine Which) {
  FunctionCallee Callee = declareFromTable(M, Which);
  auto *F = cast<Function>(Callee.getCallee());
  Which == Routine::rethrow_from_loop_ ? F->setDoesNotReturn() : F->setDoesNotThrow();
  return Callee;
}

CallInst *emitCall(IRBuilderBase &B, Routine Which, ArrayRef<Value *> Arguments) {
  return B.CreateCall(declare(*B.GetInsertBlock()->getModule(), Which), Arguments);
}

static StringRef calleeName(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->getCalledFunction() ? Call->getCalledFunction()->getName() : "";
}

abi::Marker markerOf(const Instruction &I) {
  return StringSwitch<abi::Marker>(calleeName(I))
      .Case("ebb_checkpoint_binomial", abi::Marker::Binomial)
      .Case("ebb_checkpoint_periodic", abi::Marker::Periodic)
      .Case("ebb_checkpoint_within", abi::Marker::Within)
      .Case("ebb_fixed_point", abi::Marker::FixedPoint)
      .Default(abi::Marker::None);
}

/// The optimiser must not copy a marker or split its loop, and need not otherwise mind it.
static void protectMarker(CallBase &Marker) {
  for (Attribute::AttrKind Kind :
       {Attribute::NoDuplicate, Attribute::Convergent, Attribute::NoUnwind, Attribute::WillReturn})
    Marker.getCalledFunction()->addFnAttr(Kind);
  Marker.getCalledFunction()->setOnlyAccessesInaccessibleMemory();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Marker))
    changeToCall(Invoke);
}

static bool protectMarkers(Function &F) {
  SmallVector<CallBase *> Markers;
  for (Instruction &I : instructions(F))
    if (markerOf(I) != abi::Marker::None)
      Markers.push_back(cast<CallBase>(&I));
  if (Markers.empty())
    return false;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (CallBase *Marker : Markers) {
    BasicBlock *Block = Marker->getParent();
    if (Dominators.isReachableFromEntry(Block) && !Loops.getLoopFor(Block))
      reportError(*Marker, calleeName(*Marker) +
                               " stands outside a loop. Make it the first statement of the loop's "
                               "body, in the same function. No goto may jump into that loop.");
    protectMarker(*Marker);
  }
  return true;
}

/// The models that may be on the stack while a marked loop runs.
static SetVector<Function *> findLiveAtLoops(ArrayRef<ModelInfo> Models) {
  SetVector<Function *> Live;
  DenseMap<Function *, SmallVector<Function *>> Callers;
  for (const ModelInfo &Model : Models) {
    for (Function *Callee : Model.Callees)
      Callers[Callee].push_back(Model.Body);
    if (any_of(instructions(*Model.Body),
               [](Instruction &I) { return calleeName(I) == "__ebb_run_loop"; }))
      Live.insert(Model.Body);
  }
  for (size_t Next = 0; Next != Live.size(); ++Next)
    for (Function *Caller : Callers[Live[Next]])
      Live.insert(Caller);
  return Live;
}

namespace {

class CheckpointHandler final : public CallHandler {
public:
  bool protect(Module &M) override {
    bool Changed = false;
    for (Function &F : M)
      Changed |= protectMarkers(F);
    return Changed;
  }

  bool prepare(Function &F, Mode M) override { return M.reverses() && outlineMarkedLoops(F); }

  std::optional<CallRule> rule(const CallBase &Call) const override {
    if (markerOf(Call) != abi::Marker::None)
      return CallRule::passive();
    StringRef Name = calleeName(Call);
    std::optional<CallRule> Rule;
#define EBB_CHECKPOINT_FUNCTION(Result, Routine, Parameters, HasReverse)                           \
  if (Name == "__ebb_" #Routine)                                                                   \
    Rule = CallRule::swapFor("", HasReverse);
#include "runtime/checkpoint/abi.def"
    if (Name == "__ebb_run_loop")
      Rule->Callbacks.push_back({.Target = cast<Function>(Call.getArgOperand(0)), .Untaped = true});
    return Rule;
  }

  void lower(ArrayRef<ModelInfo> Models, Mode) override {
    for (Function *F : findLiveAtLoops(Models)) {
      moveToHeap(*F, Objects::All);
      HasMarkedLoop = true;
    }
  }

  void finish(Function &F) override {
    if (HasMarkedLoop)
      trackWrites(F);
  }

private:
  bool HasMarkedLoop = false;
};

} // namespace
} // namespace ebb::checkpoint

std::unique_ptr<ebb::CallHandler> ebb::createCheckpointHandler() {
  return std::make_unique<checkpoint::CheckpointHandler>();
}
