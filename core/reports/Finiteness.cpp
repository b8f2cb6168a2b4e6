//===- Finiteness.cpp - Where a NaN enters a derivative -------------------===//

#include "core/reports/Finiteness.h"

#include "core/shadow/Planes.h"
#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {

static Value *emitAllFinite(IRBuilderBase &B, Value *Derivative) {
  if (!planeOf(Derivative->getType()))
    return B.getTrue();
  Value *Finite = B.createIsFPClass(Derivative, fcFinite);
  return Finite->getType()->isVectorTy() ? B.CreateAndReduce(Finite) : Finite;
}

void emitFinitenessCheck(IRBuilderBase &B, const Instruction &Cause, ArrayRef<Value *> Before,
                         Value *After) {
  if (!planeOf(After->getType()))
    return;
  Value *Enters = B.CreateNot(emitAllFinite(B, After));
  for (Value *Source : Before)
    Enters = B.CreateAnd(Enters, emitAllFinite(B, Source));
  emitRuntimeCallIf(B, Enters, RuntimeFunction::report_not_finite_,
                    {B.CreateGlobalString(describePlace(Cause))});
}

} // namespace ebb
