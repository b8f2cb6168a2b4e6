//===- Updates.cpp - How the adjoints of loads reach the mirror -----------===//
//
// Where threads may read one address, each takes the first of these that is legal: a plain update,
// if no other thread can reach the object or this one also writes the address; a lock on the range
// or a private buffer, in a versioned loop; the thread's update cache, for one aligned real; a
// lock.
//
// The reverse of a store takes no lock, since no other thread may use its address. But many
// programs let all threads store one value to a shared scalar, and that race does them no harm.
// Only one of those stores may take the adjoint.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Activity.h"
#include "core/plan/Steps.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

bool isAlignedFor(const LoadInst &Load, PlaneSet Planes) {
  return all_of(Planes.list(), [&](Plane P) {
    return Load.getAlign() >= realSize(P) &&
           Load.getDataLayout().getTypeStoreSize(Load.getType()) % realSize(P) == 0;
  });
}

bool isOneReal(const Instruction &Access, PlaneSet Planes) {
  Type *T = isa<StoreInst>(Access) ? Access.getOperand(0)->getType() : Access.getType();
  Align Alignment = isa<StoreInst>(Access) ? cast<StoreInst>(Access).getAlign()
                                           : cast<LoadInst>(Access).getAlign();
  return !T->isAggregateType() && all_of(Planes.list(), [&](Plane P) {
    return Alignment >= realSize(P) && Access.getDataLayout().getTypeStoreSize(T) == realSize(P);
  });
}

namespace {

/// Whether all threads may have the same address here, whichever iteration they are in.
bool mayBeCommon(const Value *Pointer, const Program &P, unsigned Depth = 0) {
  constexpr unsigned Deepest = 8;
  while (isa<GEPOperator>(Pointer) && cast<GEPOperator>(Pointer)->hasAllConstantIndices())
    Pointer = cast<GEPOperator>(Pointer)->getPointerOperand();
  if (Depth == Deepest)
    return false;
  if (const auto *Load = dyn_cast<LoadInst>(Pointer))
    return mayBeCommon(Load->getPointerOperand(), P, Depth + 1);
  const auto *Parameter = dyn_cast<Argument>(Pointer);
  if (!Parameter)
    return isa<GlobalVariable>(Pointer);
  const Function *F = Parameter->getParent();
  return P.cloneWithBody(F)->EntryOf || any_of(F->users(), [&](const User *U) {
           const auto *Call = dyn_cast<CallBase>(U);
           return Call && Call->getCalledFunction() == F && Call->getFunction() != F &&
                  P.cloneWithBody(Call->getFunction()) &&
                  mayBeCommon(Call->getArgOperand(Parameter->getArgNo()), P, Depth + 1);
         });
}

/// A race on an update is never harmless, so the program must keep threads from that itself.
bool isCommonStore(const Planning &In, const StoreInst &Store) {
  PlaneSet Planes = In.Context.Active.overwrittenBy(Store);
  auto IsOldValue = [&](const Instruction &I) {
    return isa<LoadInst>(I) && I.getOperand(0) == Store.getPointerOperand();
  };
  return Planes && isOneReal(Store, Planes) &&
         mayBeCommon(Store.getPointerOperand(), In.Context.P) &&
         none_of(make_range(Store.getParent()->begin(), Store.getIterator()), IsOldValue);
}

/// The primal has no races, so an address that this thread writes too, with no chance to
/// synchronise in between, is its own.
bool isExclusive(const LoadInst &Load) {
  for (const Instruction *I = &Load; I; I = I->getNextNode()) {
    if (I->isAtomic() || (isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I->mayWriteToMemory()))
      return false;
    if (const auto *Store = dyn_cast<StoreInst>(I))
      if (Store->getPointerOperand() == Load.getPointerOperand() &&
          Store->getValueOperand()->getType() == Load.getType())
        return true;
  }
  return false;
}

/// The same within a versioned loop, which never synchronises, for a store in another block.
bool isExclusive(const Planning &In, LoadInst &Load, const AccessGroup &Group) {
  const Loop *L = In.ThePlan.scopeOf(&Load);
  bool RunsToLatch = L->getExitingBlock() == L->getLoopLatch();
  const SCEV *Address = In.Evolution.getSCEV(Load.getPointerOperand());
  return any_of(Group.Accesses, [&](Instruction *Access) {
    auto *Store = dyn_cast<StoreInst>(Access);
    return Store && !In.ThePlan.CommonStores.contains(Store) && In.ThePlan.scopeOf(Store) == L &&
           getLoadStoreType(Store) == Load.getType() &&
           In.Evolution.getSCEV(Store->getPointerOperand()) == Address &&
           (In.Dominators.dominates(Store, &Load) ||
            (RunsToLatch && In.Dominators.dominates(Store->getParent(), L->getLoopLatch())));
  });
}

/// Whether each load of a written group keeps a fixed distance from a store, as in a Gauss-Seidel
/// sweep. The threads' ranges then overlap only at their edges, so they seldom wait for a lock.
bool isStencilInPlace(const Planning &In, const AccessGroup &Group) {
  ScalarEvolution &SE = In.Evolution;
  const Loop *Nest = In.ThePlan.Loops.getLoopFor(Group.Header);
  return all_of(Group.Accesses, [&](Instruction *Access) {
    const SCEV *Address = addressOf(Access, SE);
    return isa<SCEVAddRecExpr>(Address) && any_of(Group.Accesses, [&](Instruction *Store) {
             if (!isa<StoreInst>(Store))
               return false;
             const SCEV *Distance = SE.getMinusSCEV(Address, addressOf(Store, SE));
             return !isa<SCEVCouldNotCompute>(Distance) && SE.isLoopInvariant(Distance, Nest);
           });
  });
}

void planSharedUpdate(const Planning &In, LoadInst &Load) {
  Plan &ThePlan = In.ThePlan;
  PlaneSet Planes = In.Context.Active.of(&Load);
  if (!Planes || !ThePlan.mayBeShared(Load) ||
      (In.Context.P.options().Analyses && isExclusive(Load)))
    return;
  const AccessGroup *Group = ThePlan.Versions.groupOf(&Load);
  if (Group && Group->Written && (Group->ReadsLast || isExclusive(In, Load, *Group)))
    return;
  bool Buffered = Group && Group->Begin && (!Group->Written || isStencilInPlace(In, *Group)) &&
                  isAlignedFor(Load, Planes);
  // A loop whose stores ignore the cache may still fill it with the adjoints of another group.
  bool Cached = (ThePlan.usesCache(ThePlan.scopeOf(&Load)) || (Group && !Group->Written)) &&
                isOneReal(Load, Planes);
  ThePlan.Updates[&Load] = Buffered ? Update::Buffered : Cached ? Update::Cached : Update::Locked;
  if (Buffered)
    for (Plane P : Planes.list())
      ThePlan.LoopPlans[ThePlan.Loops.getLoopFor(Group->Header)].Buffers.insert({Group, P});
}

} // namespace

void planUpdates(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  if (!ThePlan.Primal.Concurrent)
    return;
  for (LoopPlan &Counted : make_second_range(ThePlan.LoopPlans))
    Counted.Uncached = Counted.Parallel;
  for (BasicBlock *Block : make_first_range(ThePlan.Routes))
    for (Instruction &I : *Block)
      if (auto *Store = dyn_cast<StoreInst>(&I); Store && isCommonStore(In, *Store))
        ThePlan.CommonStores.insert(Store);
  for (BasicBlock *Block : make_first_range(ThePlan.Routes))
    for (Instruction &I : *Block)
      if (auto *Load = dyn_cast<LoadInst>(&I))
        planSharedUpdate(In, *Load);
  // A versioned loop that has no use for the cache should not pay for it with each store.
  for (const AccessGroup &Group : ThePlan.Versions.groups()) {
    const Loop *Nest = ThePlan.Loops.getLoopFor(Group.Header);
    if (Group.Written && none_of(ThePlan.Updates, [&](const auto &Each) {
          return Each.second == Update::Cached && Nest->contains(Each.first);
        }))
      for (const Loop *L : Nest->getLoopsInPreorder())
        if (auto *Counted = ThePlan.LoopPlans.find(L); Counted != ThePlan.LoopPlans.end())
          Counted->second.Uncached = true;
  }
  auto MayBeCached = [&](const Instruction &I) {
    return isa<StoreInst, AtomicRMWInst>(I) && In.Context.Active.overwrittenBy(I) &&
           ThePlan.mayBeShared(I);
  };
  for (auto &[L, Counted] : ThePlan.LoopPlans)
    Counted.FlushesCache =
        ThePlan.usesCache(L->getParentLoop()) && !ThePlan.usesCache(L) &&
        any_of(L->blocks(), [&](const BasicBlock *Block) { return any_of(*Block, MayBeCached); });
}

} // namespace ebb
