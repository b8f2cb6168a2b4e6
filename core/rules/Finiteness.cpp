//===- Finiteness.cpp - Where a NaN enters a derivative -------------------===//

#include "core/rules/Finiteness.h"

#include "core/Diagnostics.h"
#include "core/Runtime.h"

using namespace llvm;

namespace ebb {

static Value *emitAllFinite(IRBuilderBase &B, Guarded Derivative) {
  Value *Finite = B.createIsFPClass(Derivative.resolve(B), fcFinite);
  return Finite->getType()->isVectorTy() ? B.CreateAndReduce(Finite) : Finite;
}

void emitFinitenessCheck(IRBuilderBase &B, const Instruction &Cause, Guarded Before,
                         Guarded After) {
  if (!planeOf(Before.Sum->getType()) || !planeOf(After.Sum->getType()))
    return;
  Value *WasFinite = emitAllFinite(B, Before);
  emitRuntimeCallIf(B, B.CreateAnd(WasFinite, B.CreateNot(emitAllFinite(B, After))),
                    RuntimeFunction::report_not_finite_,
                    {B.CreateGlobalString(describePlace(Cause))});
}

} // namespace ebb
