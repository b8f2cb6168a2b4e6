//===- Facts.cpp - Memory that is passive, or never overwritten -----------===//

#include "core/memory/Facts.h"

#include "core/memory/PassiveOperands.h"
#include "core/memory/PointsTo.h"
#include "core/memory/Privacy.h"
#include "core/memory/Steadiness.h"
#include "core/support/Debugging.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

#define DEBUG_TYPE "memory"

STATISTIC(NumPassive, "Loads of passive memory");
STATISTIC(NumConstant, "Loads of constant memory");
DEBUG_COUNTER(LoadCounter, "ebb-memory", "Which loads are told what is known of their memory");

namespace ebb {

static constexpr StringLiteral Passive = "ebb.passive";

/// A constant's rounding error is followed like a derivative.
static bool hasPassiveReals(const Mode &Wanted) {
  return Wanted.Shape.purpose != abi::Purpose::Rounding;
}

static PointsTo::Contents contentsOf(const LoadInst &Load, PointsTo *Solved, const Mode &Wanted) {
  const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
  if (Global && Global->isConstant())
    return {};
  if (!Solved || !DebugCounter::shouldExecute(LoadCounter))
    return {true, true};
  PointsTo::Contents Found = Solved->contentsOf(Load);
  Found.HasDerivative |= !hasPassiveReals(Wanted);
  // Between the sweeps of a recording, the whole program runs.
  Found.Changes |= Wanted.KeepsReads;
  return Found;
}

void noteMemoryFacts(Program &P, Optimizer &Opt) {
  if (!P.options().Analyses)
    return;
  TimeTraceScope Timed("ebb points-to");
  PointsTo Pointers(P);
  bool Solved = Pointers.solve();
  LLVM_DEBUG(dbgs() << (Solved ? "" : "memory: the analysis takes too long\n"));
  MDNode *Flag = MDNode::get(P.module().getContext(), {});
  ModuleSlotTracker Names(&P.module(), /*ShouldInitializeAllMetadata=*/false);
  for (const Clone &C : P.clones())
    for (Instruction &I : instructions(*C.Body)) {
      auto *Load = dyn_cast<LoadInst>(&I);
      if (!Load)
        continue;
      auto [HasDerivative, Changes] = contentsOf(*Load, Solved ? &Pointers : nullptr, P.mode());
      Changes |= !Load->isSimple();
      I.setMetadata(Passive, HasDerivative ? nullptr : Flag);
      I.setMetadata(LLVMContext::MD_invariant_load, Changes ? nullptr : Flag);
      NumPassive += !HasDerivative;
      NumConstant += !Changes;
      LLVM_DEBUG(dbgs() << "memory: in " << C.Body->getName() << ", "
                        << (HasDerivative ? "active" : "passive") << " and "
                        << (Changes ? "changing: " : "constant: ") << describeValue(I, Names)
                        << '\n');
    }
  if (Solved && P.mode().reverses()) {
    noteSteadyLoads(P, Pointers);
    notePrivateAccesses(P, Pointers);
  }
  if (Solved && hasPassiveReals(P.mode()))
    cloneForPassiveOperands(P, Pointers, Opt);
}

SmallVector<bool> haveOnlyPassiveArguments(const Program &P, ArrayRef<CallInst *> Calls) {
  PointsTo Pointers(P);
  bool Solved = P.options().Analyses && hasPassiveReals(P.mode()) && Pointers.solve();
  return map_to_vector(Calls, [&](CallInst *Call) {
    return Solved &&
           none_of(Call->args(), [&](const Use &Real) { return Pointers.mayHaveDerivative(Real); });
  });
}

bool readsPassiveMemory(const Instruction &Load) { return Load.hasMetadata(Passive); }

bool readsConstantMemory(const Instruction &Load) {
  return Load.hasMetadata(LLVMContext::MD_invariant_load);
}

void markPassive(Instruction &Load) {
  Load.setMetadata(Passive, MDNode::get(Load.getContext(), {}));
}

void markConstant(Instruction &Load) {
  Load.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(Load.getContext(), {}));
}

void copyMemoryFacts(const Instruction &From, Instruction &To) {
  To.copyMetadata(From, {To.getContext().getMDKindID(Passive), LLVMContext::MD_invariant_load});
  copyPrivacy(From, To);
}

} // namespace ebb
