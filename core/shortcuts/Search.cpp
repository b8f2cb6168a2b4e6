//===- Search.cpp - The short cuts of a program, and which are proven -----===//

#include "core/shortcuts/Search.h"

#include "core/normalize/Comparisons.h"
#include "core/program/Program.h"
#include "core/shortcuts/Congruence.h"
#include "core/shortcuts/Proof.h"
#include "core/support/Debugging.h"
#include "core/support/Diagnostics.h"
#include "core/support/Optimizer.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

#define DEBUG_TYPE "long-ways"

STATISTIC(NumShortCuts, "Choices that may be short cuts");
STATISTIC(NumProven, "Short cuts whose long way gives the same values");
DEBUG_COUNTER(LongWayCounter, "ebb-long-ways", "Which proven long ways are taken");

namespace ebb {
namespace {

SmallVector<ShortCut, 0> findShortCuts(Clone &C) {
  SmallVector<ShortCut, 0> Found;
  for (Instruction &I : instructions(*C.Body))
    if (Value *Condition = conditionOf(I))
      for (bool Truth : {true, false})
        if (SmallVector<Reason> Reasons = findReasons(Condition, Truth);
            any_of(Reasons, [](const Reason &Each) { return !Each.Equalities.empty(); }))
          Found.push_back({&C, &I, Truth, Reasons});
  return Found;
}

void prove(ShortCut &Cut, const Program &P, Optimizer &Opt) {
  Cut.Between = Region::find(*Cut.Choice, Cut.ShortWhen, Opt);
  auto Earlier = findEarlierEqualities(*Cut.Choice, Opt.get<DominatorTreeAnalysis>(*Cut.In->Body));
  for (Reason &Each : Cut.Reasons) {
    SmallVector<Equality, 2> Premises = Each.Equalities;
    append_range(Premises, Earlier);
    Cut.Proven.push_back(Cut.Between && !Each.Equalities.empty() &&
                         provesLongWay(*Cut.Between, Cut.ShortWhen, Premises, P, Opt));
    if (Cut.Proven.back())
      append_range(Cut.Premises, Each.Equalities = Premises);
  }
}

/// Takes the pins out too.
void tidyForProofs(Function &F, Optimizer &Opt) {
  // The optimiser may have given a fenced number phis of its own.
  revealComparisons(F);
  mergeCongruentChoices(F);
  hideComparisons(F);
  Opt.canonicalizeLoops(F);
}

SmallVector<ShortCut, 0> findAndProve(Clone &C, const Program &P, Optimizer &Opt) {
  SmallVector<ShortCut, 0> Found = findShortCuts(C);
  for (ShortCut &Cut : Found)
    prove(Cut, P, Opt);
  return Found;
}

SmallVector<ShortCut, 0> proveAfterGVN(Clone &C, const Program &P, Optimizer &Opt) {
  Opt.numberValues(*C.Body);
  tidyForProofs(*C.Body, Opt);
  return findAndProve(C, P, Opt);
}

size_t countUnproven(ArrayRef<ShortCut> Cuts) {
  return count_if(Cuts, [](const ShortCut &Cut) { return !Cut.isProven(); });
}

/// GVN may show that a long way reads the tested number again, but may spoil other proofs.
bool gainsFromGVN(const Clone &C, ArrayRef<ShortCut> Before, const Program &P, Optimizer &Opt) {
  if (countUnproven(Before) == Before.size())
    return true;
  if (countUnproven(Before) == 0)
    return false;
  ValueToValueMapTy Copies;
  ScratchFunction Body(CloneFunction(C.Body, Copies), {&Opt});
  Clone Trial = C;
  Trial.Body = Body.get();
  return countUnproven(proveAfterGVN(Trial, P, Opt)) < countUnproven(Before);
}

void report(ShortCut &Cut) {
  if (Cut.isProven() && !DebugCounter::shouldExecute(LongWayCounter)) {
    Cut.Proven.assign(Cut.Proven.size(), false);
    Cut.Premises.clear();
  }
  ++NumShortCuts;
  NumProven += Cut.isProven();
  LLVM_DEBUG(dbgs() << "long-ways: " << (Cut.isProven() ? "proven " : "not proven ")
                    << describePlace(*Cut.Choice) << '\n');
}

} // namespace

SmallVector<ShortCut, 0> findAndProveShortCuts(Program &P, Optimizer &Opt) {
  SmallPtrSet<const Clone *, 8> Pinned;
  // A proof reads the callees too, so all are tidied first.
  for (Clone &C : P.clones()) {
    if (hasPinnedEqualities(*C.Body))
      Pinned.insert(&C);
    if (Pinned.contains(&C) || !findShortCuts(C).empty())
      tidyForProofs(*C.Body, Opt);
  }
  SmallVector<ShortCut, 0> Cuts;
  for (Clone &C : P.clones()) {
    SmallVector<ShortCut, 0> Own = findAndProve(C, P, Opt);
    if (Pinned.contains(&C) && gainsFromGVN(C, Own, P, Opt))
      Own = proveAfterGVN(C, P, Opt);
    append_range(Cuts, Own);
  }
  for_each(Cuts, report);
  return Cuts;
}

} // namespace ebb
