//===- Kernel.cpp - Objectives that need no mirror ------------------------===//

#include "core/plan/Kernel.h"

#include "core/analysis/Activity.h"
#include "core/analysis/ReverseWork.h"
#include "core/rules/Math.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;

namespace ebb {

/// How often a value is computed at most, or infinity.
static double mostRuns(const Plan &ThePlan, const Loop *Scope) {
  if (!Scope)
    return 1;
  unsigned Trips = ThePlan.LoopPlans.lookup(Scope).MostTrips;
  return Trips ? Trips * mostRuns(ThePlan, Scope->getParentLoop()) : HUGE_VAL;
}

static bool staysLocal(const Plan &ThePlan, const Instruction &I) {
  if (isa<StoreInst, MemIntrinsic>(I))
    return ThePlan.Locals.objectOf(I.getOperand(isa<StoreInst>(I)));
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call ? isa<IntrinsicInst>(Call) || isMathCall(*Call)
              : !isa<AtomicRMWInst, AtomicCmpXchgInst>(I);
}

bool isSmallKernel(const Plan &ThePlan, const ReverseContext &Context) {
  const Function &F = *ThePlan.Primal.Body;
  if (Context.P.mode().Shape.purpose != abi::Purpose::Gradient || !ThePlan.Primal.Objective ||
      !Context.P.options().Analyses || Context.P.options().observes() ||
      !ThePlan.Versions.groups().empty() || Context.Active.ofResult(F) != abi::DoublePlane)
    return false;

  double Contributions = 0, TapeBytes = 0;
  for (const Instruction &I : instructions(F)) {
    if (!staysLocal(ThePlan, I))
      return false;
    const auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Context.Active.of(Load) || ThePlan.Locals.objectOf(Load->getPointerOperand()))
      continue;
    std::optional<Plane> Own = planeOf(Load->getType());
    if (!Own || Load->getType()->isVectorTy() || Context.Active.of(Load) != *Own)
      return false;
    Contributions += mostRuns(ThePlan, ThePlan.scopeOf(Load));
  }
  // Each value may be padded, and each iteration may hold three words about its loop.
  for (const Value *V : ThePlan.Taped)
    TapeBytes += alignTo(F.getDataLayout().getTypeAllocSize(V->getType()).getFixedValue(),
                         abi::TapeAlignment) *
                 mostRuns(ThePlan, ThePlan.scopeOf(V));
  for (const Loop *L : make_first_range(ThePlan.LoopPlans))
    TapeBytes += 3 * sizeof(void *) * mostRuns(ThePlan, L);
  return Contributions <= abi::KernelContributions && TapeBytes <= abi::KernelTapeBytes;
}

} // namespace ebb
