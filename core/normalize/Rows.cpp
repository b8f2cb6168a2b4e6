//===- Rows.cpp - Loops that divide their counter -------------------------===//

#include "core/normalize/Rows.h"

#include "core/rules/Math.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Optimizer.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {
namespace {

bool isSigned(const Instruction &Division) {
  return is_contained({Instruction::SDiv, Instruction::SRem}, Division.getOpcode());
}

/// Whether a loop reads reals, and calls nothing that would outweigh them.
bool onlyComputes(const Loop &L) {
  bool ReadsReals = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && !isa<IntrinsicInst>(I) && !isMathCall(*Call))
        return false;
      ReadsReals |= isa<LoadInst>(I) && I.getType()->isFPOrFPVectorTy();
    }
  return ReadsReals;
}

/// A loop, and a number in it that goes up by one and is divided by a fixed length.
struct Split {
  Loop *L;
  Instruction *Division;
  /// The dividend's first value, and the number of the loop's last iteration.
  Value *Start, *Last;
};

std::optional<Split> findSplit(Loop &L, ScalarEvolution &SE) {
  constexpr unsigned ShortestRow = 32;
  if (!L.isInnermost() || L.getExitingBlock() != L.getLoopLatch() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()) || !onlyComputes(L))
    return std::nullopt;
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander = makeExpander(SE, "row");
  for (Instruction &I : *L.getHeader()) {
    if (!I.isIntDivRem() || !I.getType()->isIntegerTy() || !L.isLoopInvariant(I.getOperand(1)) ||
        all_of(I.users(), IsaPred<CmpInst>))
      continue;
    const auto *Length = dyn_cast<ConstantInt>(I.getOperand(1));
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(I.getOperand(0)));
    if ((Length && Length->getValue().slt(ShortestRow)) || !Steps || Steps->getLoop() != &L ||
        !Steps->getStepRecurrence(SE)->isOne() || isa<SCEVCouldNotCompute>(Last) ||
        SE.getTypeSizeInBits(Last->getType()) > 64 || SE.getTypeSizeInBits(I.getType()) > 64 ||
        !Expander.isSafeToExpandAt(Last, Before) ||
        !Expander.isSafeToExpandAt(Steps->getStart(), Before))
      continue;
    Type *Wide = Type::getInt64Ty(I.getContext());
    return Split{&L, &I, Expander.expandCodeFor(Steps->getStart(), I.getType(), Before),
                 Expander.expandCodeFor(SE.getNoopOrZeroExtend(Last, Wide), Wide, Before)};
  }
  return std::nullopt;
}

/// How often the dividend can go up with the same quotient. A negative one makes a row of its own.
Value *emitRestOfRow(IRBuilderBase &B, Value *Dividend, Value *Length, Value *Remainder,
                     bool Signed) {
  auto *T = cast<IntegerType>(Dividend->getType());
  Value *Largest = B.getInt(Signed ? APInt::getSignedMaxValue(T->getBitWidth()) : T->getMask());
  Value *Rest = B.CreateBinaryIntrinsic(
      Intrinsic::umin, B.CreateAdd(Length, B.CreateNot(Remainder)), B.CreateSub(Largest, Dividend));
  if (Signed)
    Rest =
        B.CreateSelect(B.CreateIsNeg(B.CreateOr(Dividend, Length)), ConstantInt::get(T, 0), Rest);
  return B.CreateZExt(Rest, B.getInt64Ty());
}

void split(const Split &Found) {
  auto [L, Division, Start, Last] = Found;
  BasicBlock *Before = L->getLoopPreheader(), *Header = L->getHeader(), *Latch = L->getLoopLatch();
  BasicBlock *Exit = L->getExitBlock(), *Row = SplitBlock(Before, Before->getTerminator());
  BasicBlock *RowDone = BasicBlock::Create(Row->getContext(), "row.done", Row->getParent());
  IRBuilder<> B(Row->getTerminator());
  for (PHINode &Inner : Header->phis()) {
    PHINode *Outer = B.CreatePHI(Inner.getType(), 2);
    Outer->addIncoming(Inner.getIncomingValueForBlock(Row), Before);
    Outer->addIncoming(Inner.getIncomingValueForBlock(Latch), RowDone);
    Inner.setIncomingValueForBlock(Row, Outer);
  }
  PHINode *Done = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Dividend = Division->getOperand(0), *Length = Division->getOperand(1);
  Value *First = B.CreateAdd(Start, B.CreateTrunc(Done, Start->getType()));
  bool Signed = isSigned(*Division);
  // Frozen, since LLVM will not compute an expression again that may divide by zero.
  Value *Quotient =
      B.CreateFreeze(Signed ? B.CreateSDiv(First, Length) : B.CreateUDiv(First, Length));
  Value *Remainder = B.CreateSub(First, B.CreateMul(Quotient, Length));
  Value *Left = B.CreateSub(Last, Done);
  Value *Rest = B.CreateFreeze(B.CreateBinaryIntrinsic(
      Intrinsic::umin, emitRestOfRow(B, First, Length, Remainder, Signed), Left));

  B.SetInsertPoint(Header, Header->getFirstNonPHIIt());
  PHINode *Column = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Present = B.CreateAdd(Remainder, B.CreateTrunc(Column, Start->getType()));
  for (BasicBlock *Block : L->blocks())
    for (Instruction &I : *Block)
      if (I.isIntDivRem() && isSigned(I) == Signed && I.getOperand(0) == Dividend &&
          I.getOperand(1) == Length)
        I.replaceAllUsesWith(is_contained({Instruction::SDiv, Instruction::UDiv}, I.getOpcode())
                                 ? Quotient
                                 : Present);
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
  SmallVector<Split> Splits;
  for (Loop *L : Opt.get<LoopAnalysis>(F).getLoopsInPreorder())
    if (std::optional<Split> Found = findSplit(*L, Opt.get<ScalarEvolutionAnalysis>(F)))
      Splits.push_back(*Found);
  for_each(Splits, split);
  Opt.forget(F);
  return !Splits.empty();
}

} // namespace ebb
