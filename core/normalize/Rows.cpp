//===- Rows.cpp - Loops that divide their counter -------------------------===//

#include "core/normalize/Rows.h"

#include "core/normalize/ControlFlow.h"
#include "core/rules/Math.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Optimizer.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace ebb {
namespace {

/// Shorter rows cost more than their divisions. A loop with this option is the version for those.
constexpr unsigned ShortestRow = 8;
constexpr char ForShortRows[] = "ebb.short_rows";

bool isSigned(const Instruction &Division) {
  return is_contained({Instruction::SDiv, Instruction::SRem}, Division.getOpcode());
}

/// Whether a loop reads reals, and has no call in each iteration that would outweigh them.
bool onlyComputes(const Loop &L, const DominatorTree &Dominators) {
  auto Outweighs = [](const Instruction &I) {
    return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !isMathCall(cast<CallBase>(I));
  };
  return readsReals(L) && none_of(L.blocks(), [&](const BasicBlock *Block) {
           return Dominators.dominates(Block, L.getLoopLatch()) && any_of(*Block, Outweighs);
         });
}

/// A division by a constant is cheap. Its rows pay only where the loop writes an array.
bool isWorthRemoving(const Instruction &Division, const Loop &L) {
  const auto *Length = dyn_cast<ConstantInt>(Division.getOperand(1));
  auto Stores = [](const BasicBlock *Block) { return any_of(*Block, IsaPred<StoreInst>); };
  return !all_of(Division.users(), IsaPred<CmpInst>) &&
         (!Length || (Length->getValue().sge(ShortestRow) && any_of(L.blocks(), Stores)));
}

struct Split {
  Loop *L;
  /// The number of its last iteration.
  Value *Last;
  /// The divisions by a fixed length of a number that goes up by one, and that number's first
  /// value.
  MapVector<Instruction *, Value *> Divisions = {};
};

/// The loop may have further exits that end the program, as its checks of bounds do.
std::optional<Split> findSplit(Loop &L, const BlockSet &Live, const DominatorTree &Dominators,
                               ScalarEvolution &SE) {
  if (!L.isInnermost() || onlyLiveExit(L, Live).first != L.getLoopLatch() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()) || !onlyComputes(L, Dominators) ||
      findOptionMDForLoop(&L, ForShortRows))
    return std::nullopt;
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander = makeExpander(SE, "row");
  auto CanExpand = [&](const SCEV *S) {
    return !isa<SCEVCouldNotCompute>(S) && SE.getTypeSizeInBits(S->getType()) <= 64 &&
           Expander.isSafeToExpandAt(S, Before);
  };
  const SCEV *Last = SE.getExitCount(&L, L.getLoopLatch());
  Split Found = {&L, nullptr};
  for (Instruction &I : *L.getHeader()) {
    if (!I.isIntDivRem() || !I.getType()->isIntegerTy() || !L.isLoopInvariant(I.getOperand(1)) ||
        !isWorthRemoving(I, L))
      continue;
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(I.getOperand(0)));
    if (Steps && Steps->getLoop() == &L && Steps->getStepRecurrence(SE)->isOne() &&
        CanExpand(Last) && CanExpand(Steps->getStart()))
      Found.Divisions[&I] = Expander.expandCodeFor(Steps->getStart(), I.getType(), Before);
  }
  if (Found.Divisions.empty())
    return std::nullopt;
  Type *Wide = Type::getInt64Ty(Before->getContext());
  Found.Last = Expander.expandCodeFor(SE.getNoopOrZeroExtend(Last, Wide), Wide, Before);
  return Found;
}

/// How often the dividend can go up with the same quotient. A negative one makes a row of its own.
Value *emitRestOfRow(IRBuilderBase &B, Value *Dividend, Value *Length, Value *Remainder,
                     bool Signed) {
  auto *T = cast<IntegerType>(Dividend->getType());
  Value *Largest = B.getInt(Signed ? APInt::getSignedMaxValue(T->getBitWidth()) : T->getMask());
  Value *Rest = B.CreateBinaryIntrinsic(
      Intrinsic::umin, B.CreateAdd(Length, B.CreateNot(Remainder)), B.CreateSub(Largest, Dividend));
  if (Signed)
    Rest = B.CreateSelect(B.CreateIsNeg(Dividend), ConstantInt::get(T, 0), Rest);
  return B.CreateZExt(Rest, B.getInt64Ty());
}

/// Has a copy of the loop run in its place where the rows are short.
void keepForShortRows(const Split &Found) {
  Loop &L = *Found.L;
  BasicBlock *Before = L.getLoopPreheader(), *Long = SplitBlock(Before, Before->getTerminator());
  ValueToValueMapTy VMap;
  MDNode *Marks = L.getLoopID();
  addStringMetadataToLoop(&L, ForShortRows, 1);
  BasicBlock *Short = copyLoop(L, VMap, ".short");
  L.setLoopID(Marks);
  IRBuilder<> B(Before->getTerminator());
  Value *IsShort = B.getFalse();
  for (Instruction *Division : make_first_range(Found.Divisions)) {
    Value *Shortest = ConstantInt::get(Division->getType(), ShortestRow);
    IsShort = B.CreateOr(B.CreateICmpSLT(Division->getOperand(1), Shortest), IsShort);
  }
  ReplaceInstWithInst(Before->getTerminator(), BranchInst::Create(Short, Long, IsShort));
}

void split(const Split &Found) {
  keepForShortRows(Found);
  Loop *L = Found.L;
  BasicBlock *Before = L->getLoopPreheader(), *Header = L->getHeader(), *Latch = L->getLoopLatch();
  BasicBlock *Exit = Latch->getTerminator()->getSuccessor(*succ_begin(Latch) == Header);
  BasicBlock *Row = SplitBlock(Before, Before->getTerminator());
  BasicBlock *RowDone = BasicBlock::Create(Row->getContext(), "row.done", Row->getParent());
  IRBuilder<> B(Row->getTerminator());
  for (PHINode &Inner : Header->phis()) {
    PHINode *Outer = B.CreatePHI(Inner.getType(), 2);
    Outer->addIncoming(Inner.getIncomingValueForBlock(Row), Before);
    Outer->addIncoming(Inner.getIncomingValueForBlock(Latch), RowDone);
    Inner.setIncomingValueForBlock(Row, Outer);
  }
  PHINode *Done = B.CreatePHI(B.getInt64Ty(), 2);
  IRBuilder<> Within(Header, Header->getFirstNonPHIIt());
  PHINode *Column = Within.CreatePHI(B.getInt64Ty(), 2);
  Value *Left = B.CreateSub(Found.Last, Done), *Rest = Left;
  for (auto [Division, Start] : Found.Divisions) {
    Value *Length = Division->getOperand(1);
    Value *First = B.CreateAdd(Start, B.CreateTrunc(Done, Start->getType()));
    bool Signed = isSigned(*Division);
    // Frozen, so that LLVM makes no division of the remainder again.
    Value *Quotient =
        B.CreateFreeze(Signed ? B.CreateSDiv(First, Length) : B.CreateUDiv(First, Length));
    Value *Remainder = B.CreateSub(First, B.CreateMul(Quotient, Length));
    Rest = B.CreateBinaryIntrinsic(Intrinsic::umin,
                                   emitRestOfRow(B, First, Length, Remainder, Signed), Rest);
    Division->replaceAllUsesWith(
        is_contained({Instruction::SDiv, Instruction::UDiv}, Division->getOpcode())
            ? Quotient
            : Within.CreateAdd(Remainder, Within.CreateTrunc(Column, Start->getType())));
  }
  Rest = B.CreateFreeze(Rest);
  B.SetInsertPoint(Latch->getTerminator());
  Value *Next = B.CreateNUWAdd(Column, B.getInt64(1));
  Column->addIncoming(B.getInt64(0), Row);
  Column->addIncoming(Next, Latch);
  ReplaceInstWithInst(Latch->getTerminator(),
                      BranchInst::Create(RowDone, Header, B.CreateICmpEQ(Column, Rest)));

  B.SetInsertPoint(RowDone);
  Done->addIncoming(B.getInt64(0), Before);
  Done->addIncoming(B.CreateAdd(Done, Next), RowDone);
  B.CreateCondBr(B.CreateICmpEQ(Rest, Left), Exit, Row);
  Exit->replacePhiUsesWith(Latch, RowDone);
}

} // namespace

bool splitIntoRows(Function &F, Optimizer &Opt) {
  if (none_of(instructions(F), [](const Instruction &I) { return I.isIntDivRem(); }))
    return false;
  Opt.canonicalizeLoops(F);
  BlockSet Live = findLiveBlocks(F);
  SmallVector<Split> Splits;
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
    if (std::optional<Split> Found = findSplit(*L, Live, Opt.get<DominatorTreeAnalysis>(F),
                                               Opt.get<ScalarEvolutionAnalysis>(F)))
      Splits.push_back(*Found);
  for_each(Splits, split);
  Opt.forget(F);
  return !Splits.empty();
}

} // namespace ebb
