//===- Gathers.cpp - Copies of just the elements that a nest reads --------===//
//
// A nest may read the same elements in each run of an inner loop. A copy of them is offered where
// no access range would do: that of a column is the whole matrix, and a local array has none.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Footprint.h"
#include "core/memory/Facts.h"
#include "core/plan/Steps.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Runtime.h"
#include "core/support/Strides.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

/// The addresses of a load that reads the same elements in each run of its loop, or null.
static const SCEVAddRecExpr *findReread(const Planning &In, Instruction &Load, const Loop &Nest) {
  ScalarEvolution &SE = In.Evolution;
  const Loop *Own = In.ThePlan.scopeOf(&Load);
  const auto *Steps = dyn_cast<SCEVAddRecExpr>(addressOf(&Load, SE));
  if (!Steps || Steps->getLoop() != Own || !Steps->isAffine() || !In.ThePlan.LoopPlans.count(Own))
    return nullptr;
  auto IsKnownBefore = [&](const SCEV *S) {
    return S && SE.isLoopInvariant(S, &Nest) &&
           makeExpander(SE, "").isSafeToExpandAt(S, Nest.getLoopPreheader()->getTerminator());
  };
  return all_of(Steps->operands(), IsKnownBefore) && IsKnownBefore(lastIteration(*Own, In.Live, SE))
             ? Steps
             : nullptr;
}

static bool runsThroughout(const Planning &In, const Instruction &Load, const Loop &Nest) {
  const BasicBlock *Block = Load.getParent();
  for (const Loop *L = In.ThePlan.scopeOf(&Load); Nest.contains(L);
       Block = L->getLoopPreheader(), L = L->getParentLoop())
    if (L->getExitingBlock() != L->getLoopLatch() ||
        !In.Dominators.dominates(Block, L->getLoopLatch()))
      return false;
  return true;
}

static void offerGather(const Planning &In, LoadInst &Load, const Loop &Nest) {
  const SCEVAddRecExpr *Steps = findReread(In, Load, Nest);
  IRBuilder<> B(Nest.getLoopPreheader()->getTerminator());
  SCEVExpander Expander = makeExpander(In.Evolution, "column");
  auto Expand = [&](const SCEV *S) {
    return Expander.expandCodeFor(S, S->getType(), B.GetInsertPoint());
  };
  Value *Last = Expand(lastIteration(*Steps->getLoop(), In.Live, In.Evolution));
  CallInst *Gather = emitRuntimeCall(
      B, RuntimeFunction::gather_,
      {Expand(Steps->getStart()), Expand(Steps->getOperand(1)), B.CreateAdd(Last, B.getInt64(1)),
       B.getInt64(Load.getDataLayout().getTypeAllocSize(Load.getType()))});
  Gather->addParamAttr(0, noCapture(B.getContext()));
  B.SetInsertPoint(&Load);
  Value *Element =
      B.CreateGEP(Load.getType(), Gather, In.ThePlan.LoopPlans[Steps->getLoop()].Counter);
  LoadInst *Again = B.CreateAlignedLoad(Load.getType(), Element, Align(1));
  markConstant(*Again);
  markTapeAccess(*Again);
  In.ThePlan.ClosedForms[&Load] = Again;
  In.ThePlan.Gathers[Gather] = &Load;
}

static bool isColumn(const Planning &In, Instruction &Load, const Loop &Nest) {
  constexpr int64_t LongestDenseStride = 256;
  int64_t Stride = strideOf(&Load, *In.ThePlan.scopeOf(&Load), In.Evolution);
  return !readsConstantMemory(Load) && (!Stride || std::abs(Stride) > LongestDenseStride) &&
         findReread(In, Load, Nest) && runsThroughout(In, Load, Nest);
}

/// The group's loads in the outermost loop itself are then taped.
static void offerColumns(const Planning &In, const AccessGroup &Group) {
  const Loop *Nest = In.ThePlan.Loops.getLoopFor(Group.Header);
  auto Inner = make_filter_range(
      Group.Accesses, [&](const Instruction *Load) { return In.ThePlan.scopeOf(Load) != Nest; });
  if (all_of(Inner, [&](Instruction *Load) { return isColumn(In, *Load, *Nest); }))
    for (Instruction *Load : Inner)
      offerGather(In, *cast<LoadInst>(Load), *Nest);
}

/// Whether all the elements of a load are in its array, whether or not the load runs.
static bool staysWithin(const Planning &In, LoadInst &Load, const AllocaInst &Array) {
  ScalarEvolution &SE = In.Evolution;
  const auto *Steps = cast<SCEVAddRecExpr>(SE.removePointerBase(addressOf(&Load, SE)));
  const SCEV *Last = lastIteration(*Steps->getLoop(), In.Live, SE);
  const DataLayout &DL = Load.getDataLayout();
  return all_of(ArrayRef{Steps->getStart(), Steps->evaluateAtIteration(Last, SE)},
                [&](const SCEV *Offset) {
                  return isa<SCEVConstant>(Offset) &&
                         SE.getUnsignedRangeMax(Offset).ule(*Array.getAllocationSize(DL) -
                                                            DL.getTypeStoreSize(Load.getType()));
                });
}

static void offerLocalRows(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  DenseSet<std::pair<const AllocaInst *, const Loop *>> Written;
  SmallVector<std::pair<LoadInst *, const AllocaInst *>> Loads;
  for (Instruction &I : instructions(*ThePlan.Primal.Body)) {
    Value *Pointer = isa<MemSetInst>(I) ? I.getOperand(0) : getLoadStorePointerOperand(&I);
    const AllocaInst *Array = Pointer ? ThePlan.Locals.objectOf(Pointer) : nullptr;
    if (Array && !isa<LoadInst>(I))
      for (const Loop *L = ThePlan.scopeOf(&I); L; L = L->getParentLoop())
        Written.insert({Array, L});
    else if (Array && ThePlan.scopeOf(&I) && I.getType()->isFloatingPointTy() && !I.isVolatile())
      Loads.emplace_back(cast<LoadInst>(&I), Array);
  }
  for (auto [Load, Array] : Loads) {
    const Loop *Nest = nullptr;
    for (const Loop *L = ThePlan.scopeOf(Load)->getParentLoop();
         L && !Written.contains({Array, L}) && findReread(In, *Load, *L) &&
         (runsThroughout(In, *Load, *L) || staysWithin(In, *Load, *Array));
         L = L->getParentLoop())
      Nest = L;
    if (Nest && !isShort(*Nest, In.Evolution))
      offerGather(In, *Load, *Nest);
  }
}

void planGathers(const Planning &In) {
  for (const AccessGroup &Group : In.ThePlan.Versions.groups())
    if (Group.Copy && !Group.Written)
      offerColumns(In, Group);
  offerLocalRows(In);
}

} // namespace ebb
