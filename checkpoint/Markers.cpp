//===- Markers.cpp - Markers, before the optimiser sees them --------------===//
//
// A marker is an ordinary call until the link, so it must stay in its loop. A loop of no iterations
// never reaches its marker, and may not be there by then. That is harmless for a checkpoint, but a
// fixed point would be differentiated as its first guess. So such loops count their iterations.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/Rewrites.h"
#include "core/Diagnostics.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb::checkpoint {

abi::Marker markerOf(const Instruction &I) {
  return StringSwitch<abi::Marker>(calleeName(I))
      .Case("ebb_checkpoint_binomial", abi::Marker::Binomial)
      .Case("ebb_checkpoint_periodic", abi::Marker::Periodic)
      .Case("ebb_checkpoint_within", abi::Marker::Within)
      .Case("ebb_fixed_point", abi::Marker::FixedPoint)
      .Default(abi::Marker::None);
}

bool isAbnormalExit(const BasicBlock &Exit) {
  return Exit.isEHPad() || any_of(Exit, [](const Instruction &I) {
           return isa<UnreachableInst>(I) ||
                  (isa<CallBase>(I) && cast<CallBase>(I).doesNotReturn());
         });
}

/// The optimiser must keep the calls, and need not otherwise mind them.
static void makeUnobtrusive(Function &Callee) {
  Callee.setDoesNotThrow();
  Callee.setWillReturn();
  Callee.setOnlyAccessesInaccessibleMemory();
}

/// The optimiser must not copy a marker or split its loop.
static CallInst *protect(CallBase &Marker) {
  Function &Callee = *Marker.getCalledFunction();
  makeUnobtrusive(Callee);
  Callee.setCannotDuplicate();
  Callee.setConvergent();
  auto *Invoke = dyn_cast<InvokeInst>(&Marker);
  return Invoke ? changeToCall(Invoke) : cast<CallInst>(&Marker);
}

static void countIterations(CallInst &Marker, Loop &L, const DominatorTree &Dominators) {
  IRBuilder<> B(&Marker.getFunction()->front().front());
  AllocaInst *Count = B.CreateAlloca(B.getInt64Ty(), nullptr, "iterations");
  auto Counted = [&] { return B.CreateLoad(B.getInt64Ty(), Count); };
  B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
  B.CreateStore(B.getInt64(0), Count);
  B.SetInsertPoint(&Marker);
  B.CreateStore(B.CreateAdd(Counted(), B.getInt64(1)), Count);

  bool Conditional = !Dominators.dominates(Marker.getParent(), L.getLoopLatch());
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits) {
    if (isAbnormalExit(*Exit))
      continue;
    B.SetInsertPoint(Exit, Exit->getFirstInsertionPt());
    B.SetCurrentDebugLocation(Marker.getDebugLoc());
    CallInst *Check = emitCall(B, routines::check_iterations, {Counted(), B.getInt32(Conditional)});
    makeUnobtrusive(*Check->getCalledFunction());
  }
}

bool protectMarkers(Function &F) {
  SmallVector<CallBase *> Markers;
  for (Instruction &I : instructions(F))
    if (markerOf(I) != abi::Marker::None)
      Markers.push_back(cast<CallBase>(&I));
  if (Markers.empty())
    return false;
  for (CallBase *&Marker : Markers)
    Marker = protect(*Marker);
  LoopAnalyses Analyses(F);
  for (CallBase *Marker : Markers) {
    Loop *L = Analyses.Loops.getLoopFor(Marker->getParent());
    if (!L && Analyses.Dominators.isReachableFromEntry(Marker->getParent()))
      reportError(*Marker, calleeName(*Marker) +
                               " stands outside a loop. Make it the first statement of the loop's "
                               "body, in the same function. No goto may jump into that loop.");
    else if (L && L->isLoopSimplifyForm() && markerOf(*Marker) == abi::Marker::FixedPoint)
      countIterations(cast<CallInst>(*Marker), *L, Analyses.Dominators);
  }
  return true;
}

} // namespace ebb::checkpoint
