//===- Specialization.cpp - What a clone takes from its callers -----------===//

#include "core/normalize/Specialization.h"

#include "core/program/Calls.h"
#include "core/support/Summary.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {

static constexpr StringLiteral ProcessorAttributes[] = {"target-cpu", "target-features", "tune-cpu",
                                                        "prefer-vector-width"};

static bool hasLoop(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return !BackEdges.empty();
}

/// Old Fortran passes one count or one dummy for many parameters, which is worth no clone.
static bool mayBeArray(const Argument &Parameter) {
  return !Parameter.hasPointeeInMemoryValueAttr() && !Parameter.hasNestAttr() &&
         any_of(Parameter.users(), [](const User *U) {
           const auto *Element = dyn_cast<GetElementPtrInst>(U);
           return Element && !Element->hasAllConstantIndices();
         });
}

Specialization::Specialization(Function &Original, const CallBase &Call) : Original(&Original) {
  if (Original.hasFnAttribute(StandInAttribute))
    for (StringRef Kind : ProcessorAttributes)
      Processor.emplace_back(Call.getFunction()->getFnAttribute(Kind).getValueAsString());
  SmallDenseMap<const Value *, const Argument *> Given;
  for (auto [Parameter, Actual] : zip(Original.args(), Call.args())) {
    if (!Parameter.getType()->isPointerTy() || isa<ConstantData>(Actual) || !mayBeArray(Parameter))
      continue;
    const Argument *First = Given.try_emplace(Actual, &Parameter).first->second;
    if (First != &Parameter && !(First->onlyReadsMemory() && Parameter.onlyReadsMemory()))
      Twins.emplace_back(Parameter.getArgNo(), First->getArgNo());
  }
  if (!Twins.empty() && !hasLoop(Original))
    Twins.clear();
}

Function &Specialization::createClone() const {
  Function &F = ebb::createClone(*Original);
  for (auto [Kind, Value] : zip(ProcessorAttributes, Processor))
    Value.empty() ? F.removeFnAttr(Kind) : F.addFnAttr(Kind, Value);
  for (auto [Later, First] : Twins) {
    F.getArg(Later)->replaceAllUsesWith(F.getArg(First));
    F.removeParamAttrs(First, AttributeMask(F.getAttributes().getParamAttrs(First)));
  }
  return F;
}

} // namespace ebb
