//===- Pieces.cpp - A thread's share of a stencil, in pieces --------------===//
//
// A versioned loop updates the mirror in place if no other thread is at work on the range that it
// reads (runtime/shadow/shared_updates.h). The shares of a stencil overlap at their edges, so none
// would qualify. But cut each share into a few pieces, and the pieces that the threads have in hand
// at one time lie apart. So a worksharing loop that reads its neighbours becomes
//
//   for (left = trips; left != 0; left -= length)
//     for (length = __ebb_omp_next_piece(trips, left, shortest), k = 0; k != length; ++k)
//       body;
//
// The call keeps the outer loop from being versioned. This changes only speed.
//
//===----------------------------------------------------------------------===//

#include "omp/pass/Rewrites.h"

#include "core/analysis/WideIndices.h"
#include "core/program/Calls.h"
#include "core/support/LLVMVersions.h"
#include "core/support/LoopAnalyses.h"
#include "omp/runtime/interface.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::omp {
namespace {

bool beginsShare(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && calleeName(*Call).starts_with("__kmpc_for_static_init_");
}

/// The loop over the iterations that this call hands out, or null.
Loop *loopAfter(const Instruction &Begin, const LoopAnalyses &Analyses) {
  Loop *Around = Analyses.Loops.getLoopFor(Begin.getParent());
  for (Loop *L : Around ? Around->getSubLoops() : Analyses.Loops.getTopLevelLoops()) {
    auto Precedes = [&](const Instruction &I) {
      return Analyses.Dominators.dominates(&I, L->getHeader());
    };
    if (Precedes(Begin) && none_of(instructions(*Begin.getFunction()), [&](const Instruction &I) {
          return calls(I, "__kmpc_for_static_fini") && Precedes(I) &&
                 Analyses.Dominators.dominates(&Begin, &I);
        }))
      return L;
  }
  return nullptr;
}

/// Whether a part of the loop reads a like part of each array, and some array at several places.
bool isStencil(const Loop &L, ScalarEvolution &SE) {
  constexpr int64_t LongestStride = 64;
  DenseMap<const SCEV *, const SCEV *> FirstByBase;
  bool ReadsNeighbours = false;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (!isa<LoadInst>(I) || !I.getType()->isFloatingPointTy())
        continue;
      const SCEV *Address = withWideIndices(SE.getSCEV(I.getOperand(0)), SE);
      if (SE.isLoopInvariant(Address, &L))
        continue;
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address);
      const auto *Stride = Steps ? dyn_cast<SCEVConstant>(Steps->getStepRecurrence(SE)) : nullptr;
      if (!Stride || Stride->getAPInt().abs().sgt(LongestStride))
        return false;
      if (Steps->getLoop() == &L || !SE.isLoopInvariant(Steps->getStart(), &L))
        ReadsNeighbours |=
            FirstByBase.try_emplace(SE.getPointerBase(Address), Address).first->second != Address;
    }
  return ReadsNeighbours;
}

/// Returns the number of iterations, as an i64 in the preheader, or null.
Value *maybeEmitTrips(Loop &L, LoopAnalyses &Analyses) {
  ScalarEvolution &SE = Analyses.Evolution;
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getLoopLatch() ||
      isa<SCEVCouldNotCompute>(Last) || SE.getTypeSizeInBits(Last->getType()) > 64)
    return nullptr;
  Instruction *Where = L.getLoopPreheader()->getTerminator();
  Type *Int = Type::getInt64Ty(Where->getContext());
  const SCEV *Trips = SE.getAddExpr(SE.getNoopOrZeroExtend(Last, Int), SE.getOne(Int));
  SCEVExpander Expander = makeExpander(SE, "trips");
  return Expander.isSafeToExpandAt(Trips, Where) ? Expander.expandCodeFor(Trips, Int, Where)
                                                 : nullptr;
}

void cut(Loop &L, Value *Trips) {
  // A piece should be long enough to lock its range.
  constexpr uint64_t FewestElements = 4096, FewestRows = 8;
  BasicBlock *Preheader = L.getLoopPreheader(), *Header = L.getHeader(), *Latch = L.getLoopLatch(),
             *Exit = L.getExitBlock();
  Function &F = *Header->getParent();
  BasicBlock *Begin = BasicBlock::Create(F.getContext(), "piece", &F, Header);
  BasicBlock *End = BasicBlock::Create(F.getContext(), "piece.end", &F, Exit);
  Preheader->getTerminator()->replaceSuccessorWith(Header, Begin);
  Exit->replacePhiUsesWith(Latch, End);

  IRBuilder<> B(Begin);
  auto Carry = [&](Value *First, BasicBlock *From) {
    PHINode *Phi = B.CreatePHI(First->getType(), 2);
    Phi->addIncoming(First, From);
    return Phi;
  };
  for (PHINode &Phi : Header->phis()) {
    PHINode *Between = Carry(Phi.getIncomingValueForBlock(Preheader), Preheader);
    Between->addIncoming(Phi.getIncomingValueForBlock(Latch), End);
    Phi.setIncomingValueForBlock(Preheader, Between);
  }
  Header->replacePhiUsesWith(Preheader, Begin);
  PHINode *Left = Carry(Trips, Preheader);
  Value *Length = EBB_EMIT(B, __ebb_omp_next_piece, Trips, Left,
                           B.getInt64(L.isInnermost() ? FewestElements : FewestRows));
  B.CreateBr(Header);

  B.SetInsertPoint(Header, Header->begin());
  PHINode *Done = Carry(B.getInt64(0), Begin);
  auto *Test = cast<BranchInst>(Latch->getTerminator());
  B.SetInsertPoint(Test);
  Value *Next = B.CreateAdd(Done, B.getInt64(1), "", /*HasNUW=*/true, /*HasNSW=*/true);
  Done->addIncoming(Next, Latch);
  Test->setCondition(Test->getSuccessor(0) == Exit ? B.CreateICmpEQ(Next, Length)
                                                   : B.CreateICmpNE(Next, Length));
  Test->replaceSuccessorWith(Exit, End);

  B.SetInsertPoint(End);
  Value *Rest = B.CreateSub(Left, Length);
  Left->addIncoming(Rest, End);
  B.CreateCondBr(B.CreateIsNull(Rest), Exit, Begin);
}

} // namespace

void cutStencils(Function &Clone) {
  SmallVector<Instruction *> Shares(
      make_pointer_range(make_filter_range(instructions(Clone), beginsShare)));
  for (Instruction *Begin : Shares) {
    LoopAnalyses Analyses(Clone);
    Loop *L = loopAfter(*Begin, Analyses);
    if (!L || !isStencil(*L, Analyses.Evolution))
      continue;
    if (Value *Trips = maybeEmitTrips(*L, Analyses))
      cut(*L, Trips);
  }
}

} // namespace ebb::omp
