//===- ReverseWork.cpp - What the reverse sweep has to visit --------------===//

#include "core/analysis/ReverseWork.h"

#include "core/analysis/Activity.h"
#include "core/normalize/ControlFlow.h"
#include "core/normalize/Stack.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

ReverseWork::ReverseWork(const Program &P, const Activity &Active) : P(P), Active(Active) {
  auto HasWork = [&](const Clone &C) {
    return findReturn(*C.Body) &&
           (Active.ofResult(*C.Body) ||
            any_of(instructions(*C.Body), [&](const Instruction &I) { return includes(I); }));
  };
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const Clone &C : reverse(P.clones()))
      if (!includes(C) && HasWork(C))
        Changed = Clones.insert(&C).second;
}

bool ReverseWork::leavesRecord(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || isa<IntrinsicInst>(Call))
    return false;
  if (const Clone *Callee = P.cloneCalledBy(*Call))
    return includes(*Callee);
  std::optional<CallRule> Rule = P.ruleFor(*Call);
  return Rule && Rule->HasReverse;
}

bool ReverseWork::includes(const Instruction &I) const {
  if (!isProgramAccess(I))
    return false;
  if (isa<StoreInst, AtomicRMWInst>(I))
    return static_cast<bool>(Active.overwrittenBy(I));
  return Active.of(&I) || isa<MemIntrinsic>(I) || leavesRecord(I) ||
         (isa<CallBase>(I) && isStackClear(cast<CallBase>(I)));
}

} // namespace ebb
