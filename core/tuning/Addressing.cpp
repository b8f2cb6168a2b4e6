//===- Addressing.cpp - Few registers for many addresses ------------------===//

#include "core/tuning/Addressing.h"

#include "core/support/Fallbacks.h"
#include "core/support/LLVMVersions.h"
#include "core/support/LoopAnalyses.h"
#include "core/tuning/Tuning.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {
namespace {

/// In iteration i, it is Row + i * Stride + Displacement.
struct Address {
  Use *Operand;
  const SCEV *Row, *Stride;
  int64_t Displacement;
};

/// Moves the constant term of a sum, or of the start of a recurrence, into `Taken`.
const SCEV *takeConstant(const SCEV *S, int64_t &Taken, ScalarEvolution &SE) {
  constexpr unsigned BitsOfDisplacement = 32;
  if (!isa<SCEVAddExpr, SCEVAddRecExpr>(S))
    return S;
  SmallVector<const SCEV *> Parts(S->operands());
  if (const auto *Steps = dyn_cast<SCEVAddRecExpr>(S)) {
    Parts.front() = takeConstant(Parts.front(), Taken, SE);
    return SE.getAddRecExpr(Parts, Steps->getLoop(), SCEV::FlagAnyWrap);
  }
  const auto *First = dyn_cast<SCEVConstant>(Parts.front());
  if (!First || !First->getAPInt().isSignedIntN(BitsOfDisplacement))
    return S;
  Taken = First->getAPInt().getSExtValue();
  Parts.erase(Parts.begin());
  return SE.getAddExpr(Parts);
}

SmallVector<Use *> findPointers(const Loop &L) {
  SmallVector<Use *> Found;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst, IntrinsicInst>(I) && I.mayReadOrWriteMemory())
        for (Use &Operand : I.operands())
          if (Operand->getType()->isPointerTy())
            Found.push_back(&Operand);
  return Found;
}

SmallVector<Address> findAddresses(const Loop &L, ArrayRef<Use *> Pointers, ScalarEvolution &SE,
                                   SCEVExpander &Expander) {
  SmallVector<Address> Found;
  for (Use *Operand : Pointers) {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(*Operand));
    if (!Steps || Steps->getLoop() != &L || !Steps->isAffine() ||
        !all_of(Steps->operands(), [&](const SCEV *Part) {
          return Expander.isSafeToExpandAt(Part, L.getLoopPreheader()->getTerminator());
        }))
      continue;
    int64_t Displacement = 0;
    const SCEV *Row = takeConstant(Steps->getStart(), Displacement, SE);
    Found.push_back({Operand, Row, Steps->getOperand(1), Displacement});
  }
  return Found;
}

/// The freeze hides from strength reduction that the offset moves in even steps.
Value *emitOffset(const Loop &L, Value *Stride) {
  PHINode *Offset = IRBuilder<>(&L.getHeader()->front()).CreatePHI(Stride->getType(), 2, "offset");
  IRBuilder<> B(L.getLoopLatch()->getTerminator());
  Offset->addIncoming(Constant::getNullValue(Stride->getType()), L.getLoopPreheader());
  Offset->addIncoming(B.CreateFreeze(B.CreateAdd(Offset, Stride)), L.getLoopLatch());
  return Offset;
}

void shareAddresses(const Loop &L, ScalarEvolution &SE, SmallVectorImpl<WeakTrackingVH> &Replaced) {
  // With fewer, strength reduction is quick and does a little better.
  constexpr size_t FewestAddresses = 16;
  SmallVector<Use *> Pointers = findPointers(L);
  if (Pointers.size() < FewestAddresses)
    return;
  SCEVExpander Expander = makeExpander(SE, "row", /*PreserveLCSSA=*/false);
  SmallVector<Address> Addresses = findAddresses(L, Pointers, SE, Expander);
  if (Addresses.size() < FewestAddresses)
    return;
  auto Expand = [&](const SCEV *S) {
    return Expander.expandCodeFor(S, S->getType(), L.getLoopPreheader()->getTerminator());
  };
  DenseMap<const SCEV *, Value *> Offsets;
  for (auto [Operand, Row, Stride, Displacement] : Addresses) {
    Value *&Offset = Offsets[Stride];
    if (!Offset)
      Offset = emitOffset(L, Expand(Stride));
    Value *Start = Expand(Row);
    IRBuilder<> B(cast<Instruction>(Operand->getUser()));
    Replaced.emplace_back(*Operand);
    *Operand = B.CreatePtrAdd(B.CreatePtrAdd(Start, Offset), B.getInt64(Displacement));
  }
}

/// Whether a loop is slow for reasons that no choice of registers would mend.
bool isSlowAnyway(const Loop &L, const DominatorTree &Dominators) {
  return isFallback(L) || any_of(L.blocks(), [&](const BasicBlock *Block) {
           return Dominators.dominates(Block, L.getLoopLatch()) &&
                  any_of(*Block, [](const Instruction &I) {
                    return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
                  });
         });
}

void hideSteps(const Loop &L) {
  for (PHINode &Phi : L.getHeader()->phis())
    if (Use &Next = Phi.getOperandUse(Phi.getBasicBlockIndex(L.getLoopLatch()));
        Phi.getType()->isIntOrPtrTy() && Next != L.getLoopLatch()->getTerminator())
      Next = IRBuilder<>(L.getLoopLatch()->getTerminator()).CreateFreeze(Next);
}

} // namespace

PreservedAnalyses ShareAddressesPass::run(Function &F, FunctionAnalysisManager &Analyses) {
  if (!isGenerated(F))
    return PreservedAnalyses::all();
  auto &Loops = Analyses.getResult<LoopAnalysis>(F);
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  simplifyLoops(Loops, Dominators, Evolution);
  SmallVector<WeakTrackingVH> Replaced;
  SmallVector<const Loop *> Slow;
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    if (!L->isLoopSimplifyForm())
      continue;
    if (L->isInnermost())
      shareAddresses(*L, Evolution, Replaced);
    if (isSlowAnyway(*L, Dominators))
      Slow.push_back(L);
  }
  for (const Loop *L : Slow)
    hideSteps(*L);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
  for (const Loop *L : Loops.getLoopsInPreorder())
    DeleteDeadPHIs(L->getHeader());
  return PreservedAnalyses::none();
}

} // namespace ebb
