//===- Scratch.cpp - One copy of a scratch array for all its loops --------===//
//
// A routine for one column fills some local arrays, and reads them in loop after loop. Most of
// those loads find what is still there when the routine returns. So one copy that is made then can
// serve them all.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Footprint.h"
#include "core/plan/Steps.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Runtime.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

static int64_t sizeOf(Instruction &Access) {
  return Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
}

/// Whether a write leaves alone all that a load has read. In the load's own loop, it must run
/// ahead.
static bool spares(const Planning &In, Instruction &Write, LoadInst &Load) {
  const Loop &L = *In.ThePlan.scopeOf(&Load);
  if (!L.contains(&Write))
    return !isPotentiallyReachable(&Load, &Write, nullptr, &In.Dominators, &In.ThePlan.Loops);
  std::optional<int64_t> Ahead =
      isa<StoreInst>(Write) ? distance(&Load, &Write, In.Evolution) : std::nullopt;
  return Ahead &&
         (strideOf(&Load, L, In.Evolution) > 0 ? *Ahead >= sizeOf(Load) : -*Ahead >= sizeOf(Write));
}

/// The offset in its array at which a load's reach ends, if that can be computed at a place.
static const SCEV *findEnd(const Planning &In, LoadInst &Load, const Instruction &Place) {
  ScalarEvolution &SE = In.Evolution;
  const Loop *L = In.ThePlan.scopeOf(&Load);
  if (!L || !L->isOutermost() || !strideOf(&Load, *L, SE) || !In.ThePlan.LoopPlans.count(L))
    return nullptr;
  const auto *Steps = cast<SCEVAddRecExpr>(SE.removePointerBase(addressOf(&Load, SE)));
  const SCEV *Last = lastIteration(*L, In.Live, SE), *End = Steps->getStart();
  if (!Last)
    return nullptr;
  if (strideOf(&Load, *L, SE) > 0)
    End = Steps->evaluateAtIteration(Last, SE);
  End = SE.getAddExpr(End, SE.getConstant(End->getType(), sizeOf(Load)));
  return makeExpander(SE, "").isSafeToExpandAt(End, &Place) ? End : nullptr;
}

static void offerFinalCopy(const Planning &In, AllocaInst &Array,
                           ArrayRef<Instruction *> Accesses) {
  Instruction &Return = *endOfFrame(*findReturn(*In.ThePlan.Primal.Body));
  SmallVector<std::pair<LoadInst *, const SCEV *>> Served;
  for (Instruction *Access : Accesses)
    if (auto *Load = dyn_cast<LoadInst>(Access); Load && Load->isSimple())
      if (const SCEV *End = findEnd(In, *Load, Return);
          End && all_of(Accesses, [&](Instruction *Other) {
            return isa<LoadInst>(Other) || spares(In, *Other, *Load);
          }))
        Served.emplace_back(Load, End);
  if (Served.empty())
    return;
  IRBuilder<> B(&Return);
  SCEVExpander Expander = makeExpander(In.Evolution, "scratch");
  // The end of a loop that has not run may be anything.
  Value *Bytes = B.getInt64(0);
  for (const SCEV *End : make_second_range(Served))
    Bytes = B.CreateBinaryIntrinsic(
        Intrinsic::umax, Bytes,
        B.CreateFreeze(Expander.expandCodeFor(End, End->getType(), &Return)));
  CallInst *Copy = emitRuntimeCall(
      B, RuntimeFunction::keep_scratch_,
      {&Array, B.CreateBinaryIntrinsic(Intrinsic::umin, Bytes, emitSizeOf(B, Array))});
  In.ThePlan.Gathers[Copy] = Served.front().first;
  for (LoadInst *Load : make_first_range(Served))
    In.ThePlan.FinalCopies[Load] = Copy;
}

void planScratch(const Planning &In) {
  // Each load is held against each write.
  constexpr size_t MostAccesses = 200;
  MapVector<const AllocaInst *, SmallVector<Instruction *>> ByArray;
  for (Instruction &I : instructions(*In.ThePlan.Primal.Body))
    if (Value *Pointer = isa<MemSetInst>(I) ? I.getOperand(0) : getLoadStorePointerOperand(&I))
      if (const AllocaInst *Array = In.ThePlan.Locals.objectOf(Pointer))
        ByArray[Array].push_back(&I);
  for (auto &[Array, Accesses] : ByArray)
    if (Accesses.size() <= MostAccesses)
      offerFinalCopy(In, const_cast<AllocaInst &>(*Array), Accesses);
}

} // namespace ebb
