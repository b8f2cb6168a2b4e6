//===- Unrolling.cpp - Short loops, and which of them to unroll -----------===//

#include "core/normalize/Unrolling.h"

#include "core/support/Optimizer.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace ebb {

static constexpr char NoUnrolling[] = "llvm.loop.unroll.disable", Held[] = "ebb.row";

/// Whether the elements would become registers or literals, if their indices were known.
static bool isSmallTable(const Value *Object, const DataLayout &DL) {
  constexpr uint64_t Largest = 1024;
  if (const auto *Global = dyn_cast<GlobalVariable>(Object))
    return Global->isConstant();
  const auto *Local = dyn_cast<AllocaInst>(Object);
  return Local && Local->isStaticAlloca() && *Local->getAllocationSize(DL) <= Largest;
}

static bool walksAlongRows(const Loop &L, ScalarEvolution &SE) {
  constexpr unsigned ShortestRow = 10, LongestUnrolled = 100;
  unsigned Trips = SE.getSmallConstantTripCount(&L);
  auto IsOfRow = [&](Instruction &Access) {
    const DataLayout &DL = Access.getDataLayout();
    int64_t Size = DL.getTypeStoreSize(getLoadStoreType(&Access));
    return SE.isLoopInvariant(addressOf(&Access, SE), &L) ||
           (std::abs(strideOf(&Access, L, SE)) == Size &&
            !isSmallTable(getUnderlyingObject(getLoadStorePointerOperand(&Access)), DL));
  };
  return ShortestRow <= Trips && Trips <= LongestUnrolled &&
         all_of(L.blocks(), [&](BasicBlock *Block) {
           return all_of(make_filter_range(*Block, IsaPred<LoadInst, StoreInst>), IsOfRow);
         });
}

static bool goesOverElement(const Loop &L, ScalarEvolution &SE) {
  constexpr unsigned MostTrips = 27, LargestUnrolled = 2000;
  unsigned Trips = SE.getSmallConstantTripCount(&L), Size = 0;
  bool Calls = false;
  for (BasicBlock *Block : L.blocks()) {
    Size += Block->size();
    Calls |= any_of(*Block, [](Instruction &I) {
      return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I.mayWriteToMemory();
    });
  }
  return !Calls && Trips != 0 && Trips <= MostTrips && Trips * Size <= LargestUnrolled &&
         !walksAlongRows(L, SE);
}

bool unrollElementLoops(Function &F, Optimizer &Opt) {
  constexpr char Request[] = "llvm.loop.unroll.full";
  Opt.forget(F);
  bool Changed = false;
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost() || L->isOutermost() || findOptionMDForLoop(L, Request) ||
        !goesOverElement(*L, Opt.get<ScalarEvolutionAnalysis>(F)))
      continue;
    L->setLoopID(nullptr);
    addStringMetadataToLoop(L, Request, 1);
    Changed = true;
  }
  return Changed;
}

void holdIfRow(Loop &L, ScalarEvolution &SE) {
  if (!L.isInnermost() || L.isOutermost() || !walksAlongRows(L, SE))
    return;
  for (Loop *Each : {&L, L.getParentLoop()})
    if (hasUnrollTransformation(Each) == TM_Unspecified)
      for (const char *Mark : {NoUnrolling, Held})
        addStringMetadataToLoop(Each, Mark, 1);
}

void releaseRows(Function &F) {
  for (BasicBlock &Block : F)
    if (MDNode *Marks = Block.getTerminator()->getMetadata(LLVMContext::MD_loop);
        findOptionMDForLoopID(Marks, Held))
      Block.getTerminator()->setMetadata(
          LLVMContext::MD_loop,
          makePostTransformationMetadata(F.getContext(), Marks, {NoUnrolling, Held}, {}));
}

} // namespace ebb
