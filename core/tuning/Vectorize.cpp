//===- Vectorize.cpp - Vectorising updates that may overlap ---------------===//
//
// Additions commute, so vectors of updates may overlap as long as each is stored before the next is
// loaded, and the lanes of one vector are apart. They are emitted that way, but the optimiser
// mingles updates that it can tell apart within one iteration, and merges those on the two sides of
// a branch into one that jumps about. So a parallel loop comes with an empty access group. Its
// accesses join that only once they have been checked, on the very IR that the vectoriser gets. A
// loop that fails is left to the vectoriser's own run-time checks.
//
//===----------------------------------------------------------------------===//

#include "core/tuning/Vectorize.h"

#include "core/support/Debugging.h"
#include "core/support/Hoisting.h"
#include "core/support/Optimizer.h"
#include "core/support/Strides.h"
#include "core/tuning/LaneOrder.h"
#include "core/tuning/MaskedGathers.h"
#include "core/versioning/LoopVersioning.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/IVDescriptors.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

#define DEBUG_TYPE "vectorize"

namespace ebb {

static bool reject(StringRef Why, const Instruction &I) {
  LLVM_DEBUG(dbgs() << "vectorize: in " << I.getFunction()->getName() << ", " << Why << ':' << I
                    << '\n');
  return false;
}

static bool isConsecutive(Instruction &Access, const Loop &L, ScalarEvolution &SE) {
  int64_t Bytes = Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
  return std::abs(strideOf(&Access, L, SE)) == Bytes;
}

static bool keepsUpdatesWhole(const Loop &L, AAResults &Aliases, ScalarEvolution &SE) {
  auto MayOverlap = [&](Instruction *X, Instruction *Y) {
    auto Anywhere = [](Instruction *I) {
      return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(I), I->getAAMetadata());
    };
    return !Aliases.isNoAlias(Anywhere(X), Anywhere(Y));
  };
  SmallVector<Instruction *> Loads, Stores;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst>(I))
        (isa<LoadInst>(I) ? Loads : Stores).push_back(&I);
  // The first store after a load that may overlap it must be to the same address, and each store of
  // a sum must be such a one. A group that the primal writes has no overlap between iterations.
  SmallPtrSet<Instruction *, 16> Whole;
  for (Instruction *Load : Loads) {
    auto Overlaps = [&](Instruction *I) { return isa<StoreInst>(I) && MayOverlap(Load, I); };
    if (isOfWrittenGroup(*Load) || none_of(Stores, Overlaps))
      continue;
    Instruction *Next = Load;
    while (Next && !Overlaps(Next))
      Next = Next->getNextNode();
    if (!Next || getLoadStorePointerOperand(Next) != getLoadStorePointerOperand(Load) ||
        !isConsecutive(*Next, L, SE))
      return reject("the update of this is not whole", *Load);
    Whole.insert(Next);
  }
  return all_of(Stores, [&](Instruction *Store) {
    return Whole.contains(Store) || isOfWrittenGroup(*Store) ||
           isIdentifiedFunctionLocal(getUnderlyingObject(getLoadStorePointerOperand(Store))) ||
           reject("this ends no update", *Store);
  });
}

/// A chain or a delay hands an adjoint to the next iteration. The vectoriser wants that to be no
/// phi, and to be there before the one that was handed in is used. The optimiser may have undone
/// both.
static void repairChains(Loop &L, const DominatorTree &Dominators, AAResults &Aliases) {
  for (PHINode &Carried : L.getHeader()->phis()) {
    RecurrenceDescriptor Sum;
    if (!Carried.getType()->isFloatingPointTy() ||
        RecurrenceDescriptor::isReductionPHI(&Carried, &L, Sum))
      continue;
    Use &Next = Carried.getOperandUse(Carried.getBasicBlockIndex(L.getLoopLatch()));
    if (auto *Join = dyn_cast<PHINode>(Next); Join && Join->getParent() != L.getHeader())
      Next = new FreezeInst(Join, "", Join->getParent()->getFirstInsertionPt());
    for (User *U : Carried.users())
      if (!isa<PHINode>(U))
        hoistAbove(Next, *cast<Instruction>(U), Dominators, &Aliases);
  }
}

void vectorizeReverseSweep(Function &F, Optimizer &Opt) {
  Opt.canonicalizeLoops(F);
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder()) {
    MDNode *Mark = findOptionMDForLoop(L, "llvm.loop.parallel_accesses");
    if (!Mark || !L->isInnermost())
      continue;
    repairChains(*L, Opt.get<DominatorTreeAnalysis>(F), Opt.get<AAManager>(F));
    if (!keepsUpdatesWhole(*L, Opt.get<AAManager>(F), Opt.get<ScalarEvolutionAnalysis>(F)))
      continue;
    unmaskGathers(*L, Opt.get<LoopAnalysis>(F), Opt.get<DominatorTreeAnalysis>(F),
                  Opt.get<AAManager>(F), Opt.get<ScalarEvolutionAnalysis>(F));
    for (BasicBlock *Block : L->blocks())
      for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst, StoreInst>))
        I.setMetadata(LLVMContext::MD_access_group, cast<MDNode>(Mark->getOperand(1)));
  }
  Opt.vectorize(F);
  mergeUniformGathers(F);
  Opt.forget(F);
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
    orderLanesByAddress(*L);
  Opt.combine(F);
  for (Instruction &I : instructions(F))
    I.setMetadata(LLVMContext::MD_access_group, nullptr);
}

} // namespace ebb
