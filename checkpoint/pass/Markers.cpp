//===- Markers.cpp - Markers, before the optimiser sees them --------------===//
//
// A marker is an ordinary call until the link, so it must stay in its loop. A loop of no iterations
// never reaches its marker. That is harmless for a checkpoint, but a fixed point would be
// differentiated as its first guess. So a loop that may test for convergence before it comes to
// ebb_fixed_point gets another marker at its top, which makes that test a first iteration. Any
// other loop counts its iterations.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"
#include "core/support/Diagnostics.h"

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
      .Case(FixedPointAhead, abi::Marker::FixedPoint)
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
    CallInst *Check = EBB_EMIT(B, __ebb_check_iterations, Counted(), B.getInt32(Conditional));
    makeUnobtrusive(*Check->getCalledFunction());
  }
}

/// Whether a loop may look at reals and leave, before it comes to a marker that it cannot skip.
static bool testsFirst(CallInst &Marker, Loop &L, const DominatorTree &Dominators) {
  BasicBlock *Marked = Marker.getParent();
  if (!Dominators.dominates(Marked, L.getLoopLatch()))
    return false;
  bool Leaves = false, Looks = false;
  for (BasicBlock *Block : L.blocks()) {
    if (Dominators.dominates(Marked, Block))
      continue;
    Leaves |= L.isLoopExiting(Block);
    Looks |= any_of(*Block, [](const Instruction &I) {
      return isa<FCmpInst>(I) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I));
    });
  }
  return Leaves && Looks;
}

static void guardAgainstNoIteration(CallInst &Marker, Loop &L, const DominatorTree &Dominators) {
  if (!testsFirst(Marker, L, Dominators))
    return countIterations(Marker, L, Dominators);
  IRBuilder<> B(L.getHeader(), L.getHeader()->getFirstInsertionPt());
  B.SetCurrentDebugLocation(Marker.getDebugLoc());
  protect(*EBB_EMIT(B, __ebb_fixed_point_ahead, ConstantFP::getZero(B.getDoubleTy())));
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
      guardAgainstNoIteration(cast<CallInst>(*Marker), *L, Analyses.Dominators);
  }
  return true;
}

} // namespace ebb::checkpoint
