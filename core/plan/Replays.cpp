//===- Replays.cpp - Iterations that are cheaper to run again than to tape ===//
//
// The minimum cut can recompute a value only from others of the same iteration. So it has to tape
// what an inner loop carries from turn to turn, and all that it reads from a scratch array. A
// replay of the outer loop's iteration brings those back at the price of the arithmetic.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Footprint.h"
#include "core/plan/Steps.h"
#include "core/rules/Math.h"
#include "core/support/Debugging.h"
#include "core/support/Runtime.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

#define DEBUG_TYPE "replays"

STATISTIC(NumReplayed, "Loops whose iterations are replayed");
DEBUG_COUNTER(ReplayCounter, "ebb-replays", "Which loops are replayed");

namespace ebb {
namespace {

/// Finds the slice of a loop's body that leads to its taped values.
class ReplaySlice {
public:
  ReplaySlice(const Planning &In, const Loop &L) : In(In), ThePlan(In.ThePlan), L(L) {}

  std::optional<ReplayPlan> find() {
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (ThePlan.Taped.contains(&I) || (I.isTerminator() && Block != L.getLoopLatch()))
          Wanted.insert(&I);
    for (const auto &[Inner, Counted] : ThePlan.LoopPlans)
      if (Inner != &L && L.contains(Inner)) {
        Wanted.insert(Counted.Counter);
        if (Counted.Last)
          Wanted.insert(Counted.Last);
      }
    for (size_t Next = 0; Next != Wanted.size(); ++Next)
      if (!supply(Wanted[Next]))
        return std::nullopt;
    return std::move(Replay);
  }

private:
  bool supply(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (isa<Constant, BasicBlock>(V))
      return true;
    if (!I || !L.contains(I) || (isa<PHINode>(I) && I->getParent() == L.getHeader()))
      return Replay.Inputs.insert(V), true;
    bool IsOwn = ThePlan.scopeOf(I) == &L && !I->isTerminator();
    if (!(IsOwn && isa<LoadInst>(I) && ThePlan.Taped.contains(I) && !isScratch(*I)) &&
        canRepeat(*I)) {
      Replay.Repeated.insert(I);
      Wanted.insert(I->value_op_begin(), I->value_op_end());
      return true;
    }
    return IsOwn && (Replay.Inputs.insert(V), true);
  }

  bool canRepeat(Instruction &I) {
    if (isa<LoadInst, StoreInst, MemSetInst>(I) && isScratch(I))
      return !I.isVolatile();
    if (isa<CallInst>(I) && runtimeCallee(cast<CallInst>(I)) == RuntimeFunction::gather_)
      return isScratch(*ThePlan.loadCopiedBy(&I));
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      std::optional<Value *> Copy = findCopyFor(In, *Load);
      // A copy that the iteration makes would be of a revision that has yet to be restored.
      if (!Copy || (*Copy && L.contains(ThePlan.scopeOf(*Copy))))
        return false;
      if (*Copy)
        Wanted.insert(Replay.Reloads[Load] = *Copy);
      return true;
    }
    return isa<PHINode, BranchInst, SwitchInst>(I) || isRecomputable(I, ThePlan.Inexact) ||
           (isa<CallInst>(I) && isMathCall(cast<CallInst>(I)));
  }

  const AllocaInst *objectOf(const Instruction &I) const {
    const Value *Pointer = isa<MemSetInst>(I) ? I.getOperand(0) : getLoadStorePointerOperand(&I);
    return Pointer ? ThePlan.Locals.objectOf(Pointer) : nullptr;
  }

  /// Whether an access is to a local object that starts afresh in each iteration. All the stores to
  /// it are then wanted.
  bool isScratch(const Instruction &Access) {
    const AllocaInst *Object = objectOf(Access);
    auto [Known, IsNew] = Scratch.try_emplace(Object, false);
    if (!Object || !IsNew)
      return Known->second;
    SmallVector<Instruction *> Accesses;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (objectOf(I) == Object)
          Accesses.push_back(&I);
    Known->second = all_of(Accesses, [&](const Instruction *I) {
      return any_of(Accesses, [&](const Instruction *Start) {
        return startsLifetime(*Start) && (Start == I || In.Dominators.dominates(Start, I));
      });
    });
    for (Instruction *I : Accesses)
      if (Known->second && !isa<LoadInst>(I))
        Wanted.insert(I);
    return Known->second;
  }

  const Planning &In;
  const Plan &ThePlan;
  const Loop &L;
  ReplayPlan Replay;
  SetVector<Value *> Wanted;
  DenseMap<const AllocaInst *, bool> Scratch;
};

/// In the bytes that pass to the tape and back in the same time. The iterations of an inner loop
/// often wait for each other, so a long operation counts with its latency.
double costOfRepeating(const Instruction &I) {
  constexpr double Plain = 1, Division = 16, Call = 64;
  if (isCostlyCall(I))
    return Call;
  if (isDivisionOrRoot(I))
    return Division;
  return I.mayReadOrWriteMemory() || (planeOf(I.getType()) && !isa<PHINode>(I)) ? Plain : 0;
}

bool pays(const Planning &In, const Loop &L, const ReplayPlan &Replay) {
  const Plan &ThePlan = In.ThePlan;
  auto Bytes = [&](const Value *V) -> double {
    return ThePlan.Primal.Body->getDataLayout().getTypeStoreSize(V->getType()).getFixedValue();
  };
  double Gain = 0;
  for (const Value *Repeated : Replay.Repeated) {
    auto *V = const_cast<Value *>(Repeated);
    Gain -= costOfRepeating(*cast<Instruction>(V)) * frequencyOf(In, ThePlan.scopeOf(V));
    if (ThePlan.scopeOf(V) != &L && ThePlan.Taped.contains(V))
      Gain += costOfTaping(In, V);
  }
  for (Value *V : Replay.Inputs)
    if (ThePlan.scopeOf(V) == &L && !ThePlan.Taped.contains(V) && !ThePlan.ClosedForms.count(V))
      Gain -= Bytes(V) * frequencyOf(In, &L);
  SmallPtrSet<Value *, 4> Copies;
  for (Value *Copy : make_second_range(Replay.Reloads))
    if (!ThePlan.Taped.contains(Copy) && Copies.insert(Copy).second)
      Gain -= costOfTaping(In, Copy);
  return Gain > 0;
}

} // namespace

SmallVector<Value *> planReplays(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  SmallVector<Value *> Inputs;
  for (auto &[L, Counted] : ThePlan.LoopPlans) {
    auto IsWithin = [&, L = L](const Instruction *I) {
      return ThePlan.scopeOf(I) != L && L->contains(I);
    };
    if (L->isInnermost() || ThePlan.replayOf(L) || any_of(ThePlan.Calls, IsWithin) ||
        onlyLiveExit(*L, In.Live).first != L->getLoopLatch() ||
        !isa<BranchInst>(L->getLoopLatch()->getTerminator()))
      continue;
    std::optional<ReplayPlan> Replay = ReplaySlice(In, *L).find();
    if (!Replay || !pays(In, *L, *Replay) || !DebugCounter::shouldExecute(ReplayCounter))
      continue;
    ++NumReplayed;
    for (Value *Input : Replay->Inputs) {
      Inputs.push_back(Input);
      // It could be recomputed only from what the replay has yet to bring back.
      if (ThePlan.scopeOf(Input) == L && !ThePlan.ClosedForms.count(Input) &&
          !ThePlan.isCounter(Input))
        ThePlan.Taped.insert(Input);
    }
    Counted.Replay = std::move(Replay);
  }
  return Inputs;
}

} // namespace ebb
