//===- Inspector.cpp - Measuring a loop nest before it runs ---------------===//

#include "core/versioning/Inspector.h"

#include "core/support/LLVMVersions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

/// An offset of the form Fixed + Scale * extend(Index), where only the narrow index varies in the
/// loop. Its bounds come from those of the index, which vector code finds much faster.
struct IndexedOffset {
  const SCEV *Fixed, *Index;
  int64_t Scale;
  bool Signed;
};

std::optional<IndexedOffset> matchIndexed(const SCEV *Offset, const Loop &TheLoop,
                                          ScalarEvolution &SE) {
  const SCEV *Varying = Offset;
  if (const auto *Sum = dyn_cast<SCEVAddExpr>(Offset))
    for (const SCEV *Part : Sum->operands())
      if (!SE.isLoopInvariant(Part, &TheLoop))
        Varying = Part;
  const SCEV *Fixed = SE.getMinusSCEV(Offset, Varying);
  const auto *Product = dyn_cast<SCEVMulExpr>(Varying);
  if (!SE.isLoopInvariant(Fixed, &TheLoop) || !Product || Product->getNumOperands() != 2)
    return std::nullopt;
  const auto *Scale = dyn_cast<SCEVConstant>(Product->getOperand(0));
  const SCEV *Wide = Product->getOperand(1);
  if (!Scale || Scale->getAPInt().isNegative() ||
      !isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(Wide))
    return std::nullopt;
  return IndexedOffset{Fixed, cast<SCEVCastExpr>(Wide)->getOperand(),
                       Scale->getAPInt().getSExtValue(), isa<SCEVSignExtendExpr>(Wide)};
}

class InspectorBuilder {
public:
  InspectorBuilder(Loop &TheLoop, const FootprintContext &C, BasicBlock &Done,
                   SmallVectorImpl<AllocaInst *> &Variables)
      : TheLoop(TheLoop), SE(C.Evolution), Expander(makeExpander(SE, "inspect")), End(&Done),
        Variables(Variables) {}

  AccessRange measure(const Footprint::Group &Group) {
    if (Group.Measurements.empty())
      return {End.getInt64(0), End.getInt64(0), End.getInt64(0), End.getFalse()};
    // Far enough from the limits for the base to be added.
    constexpr int64_t Far = INT64_MAX / 2;
    AllocaInst *Least = variable(End.getInt64(Far)), *Most = variable(End.getInt64(-Far));
    AllocaInst *Traffic = variable(End.getInt64(0));
    bool Watched = Group.Written && Group.HasRows;
    Value *RowsAscend = Watched ? watchRows(Group.Measurements.front(), Most) : End.getFalse();
    MapVector<IndexedKey, Indices> Indexed;
    for (const Measurement &M : Group.Measurements) {
      fold(Traffic, M.Traffic, M.Where, Intrinsic::not_intrinsic);
      const SCEV *Width = SE.getMinusSCEV(M.End, M.Begin);
      std::optional<IndexedOffset> Form = matchIndexed(M.Begin, TheLoop, SE);
      // Rows are compared with `Most` as they come, so it must be kept up to date.
      if (Form && !Watched && TheLoop.contains(M.Where) && isa<SCEVConstant>(Width)) {
        Indexed[{Form->Fixed, Width, Form->Scale, Form->Index->getType(), Form->Signed}].push_back(
            {Form->Index, M.Where});
      } else {
        fold(Least, M.Begin, M.Where, Intrinsic::smin);
        fold(Most, M.End, M.Where, Intrinsic::smax);
      }
    }
    AccessRange Result = {read(Least), read(Most), read(Traffic), RowsAscend};
    for (const auto &[Key, List] : Indexed)
      widen(Result, Key, List);
    Value *Base = TheLoop.isLoopInvariant(Group.Base)
                      ? End.CreatePtrToInt(Group.Base, End.getInt64Ty())
                      : End.getInt64(0);
    return {End.CreateAdd(Base, Result.Begin), End.CreateAdd(Base, Result.End), Result.Traffic,
            RowsAscend};
  }

private:
  /// The fixed part, the width of the access, the scale, and the index's type and signedness.
  using IndexedKey = std::tuple<const SCEV *, const SCEV *, int64_t, Type *, unsigned>;
  using Indices = std::vector<std::pair<const SCEV *, BasicBlock *>>;

  AllocaInst *variable(Value *Initial) {
    BasicBlock &Entry = TheLoop.getHeader()->getParent()->getEntryBlock();
    AllocaInst *Slot = IRBuilder<>(&Entry.front()).CreateAlloca(Initial->getType());
    IRBuilder<>(TheLoop.getLoopPreheader()->getTerminator()).CreateStore(Initial, Slot);
    return Variables.emplace_back(Slot);
  }

  Value *read(AllocaInst *Slot) { return End.CreateLoad(Slot->getAllocatedType(), Slot); }

  Value *expand(const SCEV *S, BasicBlock *Where) {
    return Expander.expandCodeFor(S, S->getType(), Where->getTerminator());
  }

  /// Folds a value into a variable, with an intrinsic or else by addition.
  void fold(AllocaInst *Slot, const SCEV *S, BasicBlock *Where, Intrinsic::ID How) {
    Value *New = expand(S, Where);
    IRBuilder<> B(Where->getTerminator());
    Value *Old = B.CreateLoad(Slot->getAllocatedType(), Slot);
    B.CreateStore(How ? B.CreateBinaryIntrinsic(How, Old, New) : B.CreateAdd(Old, New), Slot);
  }

  /// Must come before the measurement is folded into `Most`.
  Value *watchRows(const Measurement &M, AllocaInst *Most) {
    AllocaInst *Ascending = variable(End.getTrue());
    Value *Begin = expand(M.Begin, M.Where),
          *Gap = M.Gap ? expand(M.Gap, M.Where) : End.getInt64(0);
    IRBuilder<> B(M.Where->getTerminator());
    Value *Beyond = B.CreateICmpSGE(Begin, B.CreateLoad(B.getInt64Ty(), Most));
    Beyond = B.CreateAnd(Beyond, B.CreateIsNotNeg(Gap));
    B.CreateStore(B.CreateAnd(B.CreateLoad(B.getInt1Ty(), Ascending), Beyond), Ascending);
    return read(Ascending);
  }

  /// Arrays that are read through the same indices share one search.
  std::pair<AllocaInst *, AllocaInst *> boundsOf(const Indices &List, Type *T, bool Signed) {
    auto [Known, IsNew] = IndexBounds.try_emplace({List, Signed});
    if (!IsNew)
      return Known->second;
    Intrinsic::ID Min = Signed ? Intrinsic::smin : Intrinsic::umin;
    Intrinsic::ID Max = Signed ? Intrinsic::smax : Intrinsic::umax;
    AllocaInst *Least = variable(MinMaxIntrinsic::getSaturationPoint(Max, T));
    AllocaInst *Most = variable(MinMaxIntrinsic::getSaturationPoint(Min, T));
    for (auto [Index, Where] : List) {
      fold(Least, Index, Where, Min);
      fold(Most, Index, Where, Max);
    }
    return Known->second = {Least, Most};
  }

  void widen(AccessRange &Offsets, const IndexedKey &Key, const Indices &List) {
    auto [Fixed, Width, Scale, IndexType, Signed] = Key;
    auto [LeastSlot, MostSlot] = boundsOf(List, IndexType, Signed);
    Value *Least = End.CreateIntCast(read(LeastSlot), End.getInt64Ty(), Signed);
    Value *Most = End.CreateIntCast(read(MostSlot), End.getInt64Ty(), Signed);
    Value *Any = End.CreateICmpSLE(Least, Most);
    auto Include = [&, Scale = Scale](Value *&Bound, Intrinsic::ID How, const SCEV *Start,
                                      Value *Index) {
      Value *Offset = End.CreateMul(Index, End.getInt64(Scale));
      Offset = End.CreateAdd(expand(Start, TheLoop.getLoopPreheader()), Offset);
      Bound = End.CreateSelect(Any, End.CreateBinaryIntrinsic(How, Bound, Offset), Bound);
    };
    Include(Offsets.Begin, Intrinsic::smin, Fixed, Least);
    Include(Offsets.End, Intrinsic::smax, SE.getAddExpr(Fixed, Width), Most);
  }

  Loop &TheLoop;
  ScalarEvolution &SE;
  SCEVExpander Expander;
  IRBuilder<> End;
  SmallVectorImpl<AllocaInst *> &Variables;
  std::map<std::pair<Indices, bool>, std::pair<AllocaInst *, AllocaInst *>> IndexBounds;
};

/// The phis that this gives a new predecessor are unstable, so nothing will read them.
void takeShortcut(BasicBlock &From, BasicBlock &To) {
  SmallVector<BasicBlock *> Left(successors(&From));
  if (auto *Kept = find(Left, &To); Kept != Left.end())
    Left.erase(Kept);
  else
    for (PHINode &Phi : To.phis())
      Phi.addIncoming(PoisonValue::get(Phi.getType()), &From);
  for (BasicBlock *Next : Left)
    Next->removePredecessor(&From, /*KeepOneInputPHIs=*/true);
  ReplaceInstWithInst(From.getTerminator(), BranchInst::Create(&To));
}

} // namespace

SmallVector<AccessRange> turnIntoInspector(Loop &TheLoop, const Footprint &Accessed,
                                           const FootprintContext &C, BasicBlock &Done,
                                           BasicBlock &GiveUp,
                                           SmallVectorImpl<AllocaInst *> &Variables) {
  SmallVector<Instruction *> Effects;
  for (BasicBlock *Block : TheLoop.blocks())
    for (Instruction &I : *Block)
      if (I.mayHaveSideEffects() && !I.isTerminator())
        Effects.push_back(&I);

  SmallVector<AccessRange> Ranges;
  {
    InspectorBuilder Builder(TheLoop, C, Done, Variables);
    for (const Footprint::Group &Group : Accessed.Groups)
      Ranges.push_back(Builder.measure(Group));
    Ranges.push_back(Builder.measure(Accessed.Indices));
  }

  for (Instruction *I : Effects) {
    I->replaceAllUsesWith(PoisonValue::get(I->getType()));
    I->eraseFromParent();
  }
  for (auto [From, To] : Accessed.Shortcuts)
    takeShortcut(*From, *To);
  for (BasicBlock *Block : TheLoop.blocks())
    for (unsigned I = 0; I != Block->getTerminator()->getNumSuccessors(); ++I)
      if (BasicBlock *Exit = Block->getTerminator()->getSuccessor(I); !TheLoop.contains(Exit)) {
        Exit->removePredecessor(Block, /*KeepOneInputPHIs=*/true);
        Block->getTerminator()->setSuccessor(I, C.Live.contains(Exit) ? &Done : &GiveUp);
      }
  return Ranges;
}

} // namespace ebb
