//===- Promotion.cpp - Registers for what stays at one address ------------===//

#include "core/versioning/Promotion.h"

#include "core/memory/Facts.h"
#include "core/normalize/Stack.h"
#include "core/program/Calls.h"
#include "core/support/Debugging.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

#include <map>

using namespace llvm;

#define DEBUG_TYPE "versioning"

STATISTIC(NumPromoted, "Temporaries in memory that a versioned loop keeps in registers");

namespace ebb {
namespace {

bool precedesEachExit(const Instruction &I, const Loop &L, const DominatorTree &Dominators) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  return all_of(Exiting,
                [&](BasicBlock *Block) { return Dominators.dominates(I.getParent(), Block); });
}

void hoistInvariantLoads(AccessGroup &Group, const FootprintContext &C) {
  const Loop *Nest = C.Loops.getLoopFor(Group.Header);
  for (Instruction *Load : Group.Accesses)
    for (Loop *L = C.Loops.getLoopFor(Load->getParent()); Nest->contains(L);
         L = L->getParentLoop()) {
      bool Changed;
      if (!precedesEachExit(*Load, *L, C.Dominators) ||
          !L->makeLoopInvariant(getLoadStorePointerOperand(Load), Changed))
        break;
      Load->moveBefore(L->getLoopPreheader()->getTerminator());
    }
}

/// The loads and stores of one address.
using Slot = SmallVector<Instruction *>;

/// The slots that a group writes, if its accesses are all to slots that lie apart.
SmallVector<Slot, 0> findSlots(const AccessGroup &Group, ScalarEvolution &SE) {
  std::map<int64_t, Slot> ByOffset;
  for (Instruction *Access : Group.Accesses) {
    std::optional<int64_t> Offset = distance(Group.Accesses.front(), Access, SE);
    if (!Offset)
      return {};
    ByOffset[*Offset].push_back(Access);
  }
  SmallVector<Slot, 0> Written;
  int64_t End = INT64_MIN;
  for (auto &[Offset, Accesses] : ByOffset) {
    if (Offset < End || !all_equal(map_range(Accesses, getLoadStoreType)))
      return {};
    End = Offset + SE.getDataLayout().getTypeStoreSize(getLoadStoreType(Accesses.front()));
    if (any_of(Accesses, IsaPred<StoreInst>))
      Written.push_back(Accesses);
  }
  return Written;
}

/// Leaves one load before a loop, if it needs what was there, and one store at each exit.
class SlotPromoter : public LoadAndStorePromoter {
public:
  SlotPromoter(const Slot &Accesses, SSAUpdater &Values, const Loop &L, StoreInst &Model,
               AccessGroup &Group)
      : LoadAndStorePromoter(Accesses, Values), L(L), Model(Model), Group(Group) {}

  void promote(const Slot &Accesses) {
    erase_if(Group.Accesses, [&](Instruction *Access) { return is_contained(Accesses, Access); });
    Value *Initial = PoisonValue::get(getLoadStoreType(&Model));
    if (auto *Load = find_if(Accesses, IsaPred<LoadInst>); Load != Accesses.end())
      Initial = copyTo(**Load, L.getLoopPreheader()->getTerminator());
    SSA.AddAvailableValue(L.getLoopPreheader(), Initial);
    run(Accesses);
    if (auto *Load = dyn_cast<LoadInst>(Initial); Load && Load->use_empty()) {
      erase(Group.Accesses, Load);
      Load->eraseFromParent();
    }
  }

  void doExtraRewritesBeforeFinalDeletion() override {
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      copyTo(Model, &*Exit->getFirstInsertionPt())
          ->setOperand(0, SSA.GetValueInMiddleOfBlock(Exit));
  }

private:
  Instruction *copyTo(Instruction &Access, Instruction *Before) {
    Instruction *Copy = Group.Accesses.emplace_back(Access.clone());
    Copy->insertBefore(Before);
    Copy->setMetadata(LLVMContext::MD_noundef, nullptr);
    Copy->setOperand(isa<StoreInst>(Copy), Model.getPointerOperand());
    return Copy;
  }

  const Loop &L;
  StoreInst &Model;
  AccessGroup &Group;
};

class Temporaries {
public:
  Temporaries(const std::deque<AccessGroup> &Groups, const FootprintContext &C) : C(C) {
    SmallPtrSet<const Instruction *, 32> Grouped;
    for (const AccessGroup &Group : Groups)
      Grouped.insert(Group.Accesses.begin(), Group.Accesses.end());
    for (const Loop *Outermost : C.Loops)
      for (const BasicBlock *Block : Outermost->blocks())
        if (any_of(*Block, [&](const Instruction &I) {
              return !Grouped.contains(&I) && mayReadAnything(I);
            }))
          for (const Loop *L = C.Loops.getLoopFor(Block); L; L = L->getParentLoop())
            ReadAnything.insert(L);
  }

  void promote(AccessGroup &Group) {
    Loop *Nest = C.Loops.getLoopFor(Group.Header);
    Instruction *First = Group.Accesses.front();
    bool Changed;
    if (!C.Loops.getLoopFor(First->getParent())
             ->makeLoopInvariant(getLoadStorePointerOperand(First), Changed))
      return;
    bool Promoted = false;
    for (const Slot &Accesses : findSlots(Group, C.Evolution))
      for (Loop *L : Nest->getLoopsInPreorder())
        if (StoreInst *Model = findModel(Accesses, *L)) {
          SSAUpdater Values;
          SlotPromoter(Accesses, Values, *L, *Model, Group).promote(Accesses);
          Promoted = true;
          ++NumPromoted;
          break;
        }
    if (Promoted) {
      formLCSSARecursively(*Nest->getOutermostLoop(), C.Dominators, &C.Loops, nullptr);
      C.Evolution.forgetLoop(Nest->getOutermostLoop());
    }
  }

private:
  /// A message may print any memory, and a load that is in no group may be of any.
  bool mayReadAnything(const Instruction &I) const {
    if (const auto *Load = dyn_cast<LoadInst>(&I))
      return !Load->use_empty() && !readsConstantMemory(I) &&
             !C.Locals.objectOf(Load->getPointerOperand());
    return isReport(I);
  }

  /// A store that the loop is bound to make, if it can do with just the last one.
  StoreInst *findModel(const Slot &Accesses, Loop &L) const {
    auto IsBound = [&](Instruction *Access) {
      return isa<StoreInst>(Access) && precedesEachExit(*Access, L, C.Dominators);
    };
    if (ReadAnything.contains(&L) ||
        !all_of(Accesses, [&](Instruction *Access) { return L.contains(Access); }))
      return nullptr;
    auto *Store = find_if(Accesses, IsBound);
    bool Changed;
    if (Store == Accesses.end() ||
        !L.makeLoopInvariant(getLoadStorePointerOperand(*Store), Changed))
      return nullptr;
    return cast<StoreInst>(*Store);
  }

  const FootprintContext &C;
  SmallPtrSet<const Loop *, 16> ReadAnything;
};

} // namespace

void promoteInvariantAccesses(std::deque<AccessGroup> &Groups, const FootprintContext &Context,
                              bool Concurrent) {
  Temporaries InMemory(Groups, Context);
  for (AccessGroup &Group : Groups) {
    // Only the updates within a group are kept from elements that other threads may own.
    if (Group.Written)
      InMemory.promote(Group);
    else if (!(Group.Speculative && Concurrent))
      hoistInvariantLoads(Group, Context);
    const Loop *Nest = Context.Loops.getLoopFor(Group.Header);
    erase_if(Group.Accesses, [&](Instruction *Access) { return !Nest->contains(Access); });
  }
}

} // namespace ebb
