//===- Copies.cpp - What the tape holds of an array, and at what cost -----===//
//
// The loads of a versioned loop can be done again from a copy of their group's access range.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Footprint.h"
#include "core/analysis/Slices.h"
#include "core/memory/Facts.h"
#include "core/memory/Steadiness.h"
#include "core/plan/Steps.h"
#include "core/support/Debugging.h"
#include "core/support/Runtime.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

#define DEBUG_TYPE "plan"

STATISTIC(NumPeriodic, "Copies that are compared once in each run of a loop around them");

namespace ebb {

static double tripsOf(const Planning &In, const Loop *L) {
  constexpr unsigned Many = 64;
  unsigned Most = In.Evolution.getSmallConstantMaxTripCount(L);
  return Most ? std::min(Most, Many) : Many;
}

double frequencyOf(const Planning &In, const Loop *Scope) {
  return Scope ? tripsOf(In, Scope) * frequencyOf(In, Scope->getParentLoop()) : 1;
}

static double bytesOf(const Planning &In, const Value &V) {
  return In.ThePlan.Primal.Body->getDataLayout().getTypeStoreSize(V.getType()).getFixedValue();
}

/// The bytes by which one load makes its group's access range grow in a run of its loop. The gaps
/// between its elements count too, unless an outer loop fills them, as it does those of a column.
static double growthBy(const Planning &In, Instruction &Load, const Loop *TheLoop) {
  const SCEV *Address = addressOf(&Load, In.Evolution);
  double Elements = 1, Spacing = 0;
  for (const Loop *L = In.ThePlan.scopeOf(&Load); L != TheLoop->getParentLoop();
       L = L->getParentLoop()) {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address);
    if (Steps && Steps->getLoop() == L) {
      Address = Steps->getStart();
      bool IsOwn = L == In.ThePlan.scopeOf(&Load);
      if (const auto *Step = dyn_cast<SCEVConstant>(Steps->getOperand(1))) {
        double Bytes = Step->getAPInt().abs().roundToDouble();
        Spacing = IsOwn ? Bytes : std::min(Spacing, Bytes);
      } else if (IsOwn && !L->isInnermost()) {
        // It reads the ends of the rows that the inner loops run along.
        Spacing = tripsOf(In, L->getSubLoops().front()) * bytesOf(In, Load);
      }
    } else if (In.Evolution.isLoopInvariant(Address, L) || tripsOf(In, L) < 32) {
      continue;
    }
    Elements *= tripsOf(In, L);
  }
  return Elements * std::max(Spacing, bytesOf(In, Load));
}

static const SCEV *baseOf(const Planning &In, const AccessGroup &Group) {
  return Group.Accesses.empty()
             ? nullptr
             : In.Evolution.getPointerBase(addressOf(Group.Accesses.front(), In.Evolution));
}

/// How many groups of a loop read the same rows in turn, as `a[i-1]`, `a[i]` and `a[i+1]` do where
/// those are pointers or slices. The runtime copies each row once for all of them.
static unsigned countReadersOfRow(const Planning &In, const AccessGroup &Group) {
  if (Group.FirstSlice)
    return count_if(In.ThePlan.Versions.groups(), [&](const AccessGroup &Other) {
      return Other.Copy && Other.FirstSlice == Group.FirstSlice;
    });
  ScalarEvolution &SE = In.Evolution;
  auto EntryOf = [&](const AccessGroup &Of) -> const SCEV * {
    const auto *Base = dyn_cast_or_null<SCEVUnknown>(baseOf(In, Of));
    auto *Load = Base && Of.Copy ? dyn_cast<LoadInst>(Base->getValue()) : nullptr;
    return Load && isa<SCEVAddRecExpr>(addressOf(Load, SE)) ? addressOf(Load, SE) : nullptr;
  };
  const SCEV *Own = EntryOf(Group);
  if (!Own)
    return 1;
  return count_if(In.ThePlan.Versions.groups(), [&](const AccessGroup &Other) {
    const SCEV *Entry = Other.Header == Group.Header ? EntryOf(Other) : nullptr;
    return Entry && isa<SCEVConstant>(SE.getMinusSCEV(Entry, Own));
  });
}

bool sharesTapedCopy(const Planning &In, const AccessGroup &Group) {
  const Plan &ThePlan = In.ThePlan;
  auto Leads = [&](const AccessGroup &From, const AccessGroup &To) {
    return isPotentiallyReachable(From.Header, To.Header, nullptr, &In.Dominators, &ThePlan.Loops);
  };
  auto Alike = make_filter_range(ThePlan.Versions.groups(), [&](const AccessGroup &Other) {
    return Other.Header != Group.Header && baseOf(In, Other) == baseOf(In, Group);
  });
  return none_of(Alike,
                 [&](const AccessGroup &Other) { return Other.Written && Leads(Other, Group); }) &&
         any_of(Alike, [&](const AccessGroup &Other) {
           return ThePlan.Taped.contains(Other.Copy) && Leads(Other, Group);
         });
}

/// Whether a group is the next row in each turn of a sweep that updates its array in place. No
/// other loop is likely to find that row as this one does.
static bool isRowOfSweep(const Planning &In, const AccessGroup &Group) {
  const Loop *L = In.ThePlan.Loops.getLoopFor(Group.Header), *Sweep = L->getParentLoop();
  if (!L->isInnermost() || !Sweep || Group.Accesses.empty())
    return false;
  const auto *Row = dyn_cast<SCEVAddRecExpr>(addressOf(Group.Accesses.front(), In.Evolution));
  return Row && !In.Evolution.isLoopInvariant(Row->getStart(), Sweep) &&
         any_of(In.ThePlan.Versions.groups(), [&](const AccessGroup &Other) {
           return Other.Written && Other.Header == Group.Header &&
                  baseOf(In, Other) == baseOf(In, Group);
         });
}

/// Whether a group is one of many rows that lie far apart. To find each one's copy takes long.
static bool isScatteredRow(const Planning &In, const AccessGroup &Group) {
  const Loop *Row = In.ThePlan.Loops.getLoopFor(Group.Header), *Around = Row->getParentLoop();
  return Row->isInnermost() && Around && !Group.Accesses.empty() &&
         leavesGaps(In.Evolution.removePointerBase(addressOf(Group.Accesses.front(), In.Evolution)),
                    *Around,
                    /*Concurrent=*/false, In.Evolution);
}

double costOfTaping(const Planning &In, Value *V) {
  // A range is copied only when it has changed, so a copy wins a tie.
  constexpr double Discount = 0.75, Overhead = 64, Comparison = 32;
  const Plan &ThePlan = In.ThePlan;
  double Bytes = bytesOf(In, *V);
  if (const AccessGroup *Group = ThePlan.Versions.groupCopiedBy(V)) {
    Bytes = 0;
    for (Instruction *Load : make_filter_range(Group->Accesses, IsaPred<LoadInst>))
      Bytes = std::max(Bytes, growthBy(In, *Load, ThePlan.Loops.getLoopFor(Group->Header)));
    bool Scattered = isScatteredRow(In, *Group);
    if (!Scattered && !isRowOfSweep(In, *Group))
      Bytes *= Discount;
    if (unsigned Readers = Scattered ? 1 : countReadersOfRow(In, *Group); Readers > 1)
      Bytes = Bytes / Readers + Comparison;
    Bytes += Overhead;
  } else if (const Instruction *Load = ThePlan.loadCopiedBy(V)) {
    Bytes = bytesOf(In, *Load) * tripsOf(In, ThePlan.scopeOf(Load)) + Overhead;
  }
  return Bytes * frequencyOf(In, ThePlan.scopeOf(V));
}

std::optional<Value *> findCopyFor(const Planning &In, LoadInst &Load) {
  if (readsConstantMemory(Load))
    return nullptr;
  if (Value *Final = In.ThePlan.FinalCopies.lookup(&Load))
    return Final;
  const AccessGroup *Group = In.ThePlan.Versions.groupOf(&Load);
  if (!Group || !Group->Copy ||
      any_of(make_second_range(In.ThePlan.Gathers),
             [&](const auto *Other) { return In.ThePlan.Versions.groupOf(Other) == Group; }))
    return std::nullopt;
  return Group->Copy;
}

void planPeriods(const Planning &In) {
  DenseMap<std::pair<const Loop *, const BasicBlock *>, CallInst *> Periods;
  for (const AccessGroup &Group : In.ThePlan.Versions.groups()) {
    if (!In.ThePlan.Taped.contains(Group.Copy) ||
        runtimeCallee(*Group.Copy) != RuntimeFunction::keep_)
      continue;
    const Loop *Outermost = nullptr;
    for (const Loop *L = In.ThePlan.scopeOf(Group.Copy);
         L && all_of(Group.Accesses, [&](Instruction *Access) { return isSteadyIn(*Access, *L); });
         L = L->getParentLoop())
      Outermost = L;
    if ((!Outermost && !Group.FirstSlice) || Group.Accesses.empty())
      continue;
    // Nothing is written between the copies of one loop, and slices may be of the same memory.
    CallInst *&Period = Periods[{Outermost, Outermost ? nullptr : Group.Copy->getParent()}];
    if (!Period) {
      IRBuilder<> B(Outermost ? Outermost->getLoopPreheader()->getTerminator() : Group.Copy);
      Period = emitRuntimeCall(B, RuntimeFunction::begin_period_, {});
    }
    Group.Copy->setArgOperand(2, Period);
    ++NumPeriodic;
  }
}

/// A later revision for the same loop changes nothing that an earlier copy is read for.
void planRevisions(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  MapVector<const Loop *, CallInst *> LastCopies;
  for (const AccessGroup &Group : ThePlan.Versions.groups())
    if (ThePlan.Taped.contains(Group.Copy) && runtimeCallee(*Group.Copy) == RuntimeFunction::keep_)
      if (CallInst *&Last = LastCopies[ThePlan.Loops.getLoopFor(Group.Header)];
          !Last || In.Dominators.dominates(Last, Group.Copy))
        Last = Group.Copy;
  for (auto [L, Last] : LastCopies) {
    IRBuilder<> B(Last->getNextNode());
    CallInst *Revision = emitRuntimeCall(B, RuntimeFunction::revision_, {});
    markRemovable(*Revision);
    ThePlan.LoopPlans.find(L)->second.Revision = Revision;
    ThePlan.ToBeRecorded.insert(Revision);
    ThePlan.Taped.insert(Revision);
  }
}

} // namespace ebb
