//===- Foresight.cpp - What an inspector can know of its loop -------------===//

#include "core/analysis/Foresight.h"

#include "core/support/LLVMVersions.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace ebb {

static bool canExpand(const SCEV *S, const BasicBlock *Where, ScalarEvolution &SE) {
  return makeExpander(SE, "").isSafeToExpandAt(S, Where->getTerminator());
}

/// flang counts down, and ScalarEvolution makes `n - min(n, 1)` of that, with or without a sign. It
/// overlooks the test before the loop, so two loops of one length may seem to differ.
static const SCEV *withoutClamp(const SCEV *Count, const Loop &L, ScalarEvolution &SE) {
  const SCEV *Clamp = nullptr;
  SCEVExprContains(Count, [&](const SCEV *Part) {
    if (isa<SCEVSMinExpr, SCEVUMinExpr>(Part) && Part->operands().size() == 2 &&
        Part->operands().front()->isOne() && Part->getType() == Count->getType())
      Clamp = Part;
    return Clamp != nullptr;
  });
  if (!Clamp || SE.getAddExpr(Count, Clamp) != Clamp->operands().back())
    return Count;
  const SCEV *Last = SE.getMinusSCEV(Clamp->operands().back(), Clamp->operands().front());
  return !SE.getSignedRangeMax(Last).isMaxSignedValue() &&
                 SE.isLoopEntryGuardedByCond(&L, ICmpInst::ICMP_SGE, Last,
                                             SE.getZero(Last->getType()))
             ? Last
             : Count;
}

const SCEV *lastIteration(const Loop &L, const BlockSet &Live, ScalarEvolution &SE) {
  BasicBlock *Exiting = onlyLiveExit(L, Live).first;
  if (!Exiting || !L.getLoopPreheader())
    return nullptr;
  const SCEV *Count = SE.getExitCount(&L, Exiting);
  if (isa<SCEVCouldNotCompute>(Count) || SE.getTypeSizeInBits(Count->getType()) > 64 ||
      !canExpand(Count, L.getLoopPreheader(), SE))
    return nullptr;
  return SE.getNoopOrZeroExtend(withoutClamp(Count, L, SE),
                                Type::getInt64Ty(Exiting->getContext()));
}

void Foresight::markUnstable(Instruction &I) {
  if (TheLoop.contains(&I) && Unstable.insert(&I).second)
    Pending.push_back(&I);
}

void Foresight::markUnsteady(BasicBlock &Block) {
  if (Unsteady.insert(&Block).second)
    for (Instruction &I : Block)
      if (!I.isTerminator())
        markUnstable(I);
}

/// Finds the next block after `From` that each iteration of its loop runs, and has the inspector
/// jump there. If the loop can end on the way, the inspector skips all of it.
bool Foresight::skipBranch(BasicBlock *From) {
  Loop *L = C.Loops.getLoopFor(From);
  SmallVector<BasicBlock *> Ahead(
      make_filter_range(successors(From), [&](BasicBlock *Next) { return C.Live.contains(Next); }));
  if (Ahead.size() == 1 && From->getTerminator()->getNumSuccessors() > 1)
    return Shortcuts.insert({From, Ahead.front()}), true;
  SmallPtrSet<BasicBlock *, 8> Seen;
  BasicBlock *Join = nullptr;
  while (!Ahead.empty()) {
    BasicBlock *Block = Ahead.pop_back_val();
    if (!C.Live.contains(Block) || !Seen.insert(Block).second)
      continue;
    if (!L->contains(Block) || Block == L->getHeader())
      return L != &TheLoop && skipBranch(L->getLoopPreheader());
    if (C.Loops.getLoopFor(Block) == L && C.Dominators.dominates(Block, L->getLoopLatch())) {
      Join = Block;
    } else {
      markUnsteady(*Block);
      append_range(Ahead, successors(Block));
    }
  }
  for (PHINode &Phi : Join->phis())
    markUnstable(Phi);
  Shortcuts[From] = Join;
  return true;
}

const Instruction *Foresight::doWithout(ArrayRef<Instruction *> Unknown) {
  for (Instruction *I : Unknown)
    markUnstable(*I);
  while (!Pending.empty()) {
    Instruction *I = Pending.pop_back_val();
    if (I->isTerminator() && !skipBranch(I->getParent()))
      return I;
    for (User *U : I->users())
      markUnstable(*cast<Instruction>(U));
  }
  return nullptr;
}

bool Foresight::canCompute(const SCEV *S, const BasicBlock *Where) const {
  auto IsUnstable = [&](const SCEV *Part) {
    if (const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part))
      return !isSteady(Recurrence->getLoop()->getHeader());
    return isa<SCEVUnknown>(Part) && !isStable(cast<SCEVUnknown>(Part)->getValue());
  };
  return !SCEVExprContains(S, IsUnstable) && canExpand(S, Where, SE);
}

bool Foresight::canMeasure(const Measurement &M) const {
  return isSteady(M.Where) && all_of(ArrayRef{M.Begin, M.End, M.Traffic},
                                     [&](const SCEV *S) { return canCompute(S, M.Where); });
}

/// The least or greatest value of an expression over a loop, if it moves in even steps.
static const SCEV *extremeOver(const Loop &L, const SCEV *S, const SCEV *Last, SCEVTypes Which,
                               ScalarEvolution &SE) {
  if (SE.isLoopInvariant(S, &L))
    return S;
  const auto *Steps = dyn_cast<SCEVAddRecExpr>(S);
  if (!Steps || Steps->getLoop() != &L || !Steps->isAffine())
    return nullptr;
  const SCEV *Step = Steps->getStepRecurrence(SE), *Zero = SE.getZero(Step->getType());
  SmallVector<const SCEV *> Both = {Step, Zero};
  return SE.getAddExpr(Steps->getStart(), SE.getMulExpr(SE.getMinMaxExpr(Which, Both), Last));
}

/// The same measurement, taken once before the loop in closed form.
std::optional<Measurement> Foresight::summarize(const Measurement &M, const Loop &L) const {
  const SCEV *Last = lastIteration(L, C.Live, SE);
  if (!Last || !SE.isLoopInvariant(M.Traffic, &L))
    return std::nullopt;
  const SCEV *Begin = extremeOver(L, M.Begin, Last, scSMinExpr, SE);
  const SCEV *End = extremeOver(L, M.End, Last, scSMaxExpr, SE);
  if (!Begin || !End)
    return std::nullopt;
  const SCEV *Trips = SE.getAddExpr(Last, SE.getOne(Last->getType()));
  const SCEV *Gap = nullptr;
  if (!L.isInnermost()) {
    const SCEV *Next = SE.isLoopInvariant(M.Begin, &L)
                           ? M.Begin
                           : cast<SCEVAddRecExpr>(M.Begin)->getPostIncExpr(SE);
    Gap = SE.getMinusSCEV(Next, M.End);
    Gap = M.Gap ? SE.getSMinExpr(Gap, M.Gap) : Gap;
  }
  return Measurement{L.getLoopPreheader(), Begin, End, SE.getMulExpr(M.Traffic, Trips), Gap};
}

bool Foresight::runsEveryIteration(const BasicBlock *Block, const Loop &L) const {
  return onlyLiveExit(L, C.Live).first == L.getLoopLatch() &&
         C.Dominators.dominates(Block, L.getLoopLatch());
}

/// The inspector passes over an unsteady block, but it may know the block's addresses before.
BasicBlock *Foresight::nearestSteady(BasicBlock *Block) const {
  const Loop *L = C.Loops.getLoopFor(Block);
  while (Unsteady.contains(Block) && Block != L->getHeader()) {
    BasicBlock *Above = C.Dominators.getNode(Block)->getIDom()->getBlock();
    if (C.Loops.getLoopFor(Above) != L)
      break;
    Block = Above;
  }
  return Block;
}

std::optional<Measurement> Foresight::measure(Instruction &Access, const SCEV *Offset,
                                              bool &Exact) const {
  const SCEV *Size = SE.getStoreSizeOfExpr(Offset->getType(), getLoadStoreType(&Access));
  // One field of many still brings in much of each struct, so it does not make a range sparse.
  constexpr int64_t LargestStruct = 128;
  const int64_t Stride = std::abs(strideOf(&Access, *C.Loops.getLoopFor(Access.getParent()), SE));
  const SCEV *Traffic = SE.getUMaxExpr(
      Size, SE.getConstant(Size->getType(), Stride <= LargestStruct ? Stride / 3 : 0));
  std::optional<Measurement> Best;
  std::optional<Measurement> Next =
      Measurement{nearestSteady(Access.getParent()), Offset, SE.getAddExpr(Offset, Size), Traffic};
  bool Wanted = Exact, StillExact = Next->Where == Access.getParent();
  for (const Loop *L = C.Loops.getLoopFor(Access.getParent()); Next; L = L->getParentLoop()) {
    if (canMeasure(*Next) && (StillExact || !Wanted || !Best || !Exact)) {
      Best = Next;
      Exact = StillExact;
    }
    if (!L || !TheLoop.contains(L))
      break;
    StillExact &= runsEveryIteration(Next->Where, *L);
    Next = summarize(*Next, *L);
  }
  return Best;
}

} // namespace ebb
