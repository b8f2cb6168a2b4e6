//===- LoopTest.cpp - Whether a versioned loop may run --------------------===//

#include "core/versioning/LoopTest.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/Runtime.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace ebb {
namespace {

Value *emitAreApart(IRBuilderBase &B, const AccessGroup &X, const AccessGroup &Y) {
  Value *Before = B.CreateICmpSLE(X.End, Y.Begin);
  return B.CreateOr(Before, B.CreateICmpSLE(Y.End, X.Begin));
}

Value *emitDisjointness(IRBuilderBase &B, ArrayRef<AccessGroup *> Groups) {
  size_t Written = count_if(Groups, [](const AccessGroup *Group) { return Group->Written; });
  constexpr size_t MostPairsInline = 8;
  if (!Written || Written * (Groups.size() - 1) <= MostPairsInline) {
    Value *All = B.getTrue();
    for (size_t I = 0; I != Written; ++I)
      for (const AccessGroup *Other : Groups.drop_front(I + 1))
        All = B.CreateAnd(emitAreApart(B, *Groups[I], *Other), All);
    return All;
  }
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Ranges =
      IRBuilder<>(&Entry.front()).CreateAlloca(ArrayType::get(B.getInt64Ty(), 2 * Groups.size()));
  for (auto [Index, Group] : enumerate(Groups))
    for (auto [Field, Bound] : enumerate(std::array{Group->Begin, Group->End}))
      markTapeAccess(
          *B.CreateStore(Bound, B.CreateConstGEP1_64(B.getInt64Ty(), Ranges, 2 * Index + Field)));
  return B.CreateIsNotNull(emitRuntimeCall(
      B, RuntimeFunction::disjoint_, {Ranges, B.getInt64(Written), B.getInt64(Groups.size())}));
}

Value *emitDensity(IRBuilderBase &B, const AccessRange &Reached, const Footprint::Group &Group) {
  constexpr uint64_t Sparsest = 4, Slack = 512, LargestEstimate = 256 << 20;
  Value *Traffic =
      Group.Passes > 1 ? B.CreateUDiv(Reached.Traffic, B.getInt64(Group.Passes)) : Reached.Traffic;
  Value *Allowed = B.CreateAdd(B.CreateMul(Traffic, B.getInt64(Sparsest)), B.getInt64(Slack));
  // An estimate may count a loop that does not run, whose trip count then wraps.
  if (!Group.Exact)
    Allowed = B.CreateBinaryIntrinsic(Intrinsic::umin, Allowed, B.getInt64(LargestEstimate));
  return B.CreateICmpSLE(Reached.End, B.CreateAdd(Reached.Begin, Allowed));
}

void widen(IRBuilderBase &B, AccessRange &All, const AccessRange &More) {
  All.Begin = B.CreateBinaryIntrinsic(Intrinsic::smin, All.Begin, More.Begin);
  All.End = B.CreateBinaryIntrinsic(Intrinsic::smax, All.End, More.End);
  All.Traffic = B.CreateAdd(All.Traffic, More.Traffic);
}

/// What seem to be slices may overlap, as the rows of a stencil do in one loop over all its cells.
/// Each then gets the range of all, so that they share a copy and a buffer.
void uniteSlices(IRBuilderBase &B, size_t First, const Footprint &Accessed,
                 MutableArrayRef<AccessRange> Ranges) {
  SmallVector<AccessRange *> Slices;
  for (auto [Found, Reached] : zip(Accessed.Groups, Ranges))
    if (Found.FirstSlice == First && Found.Exact)
      Slices.push_back(&Reached);
  if (Slices.empty())
    return;
  auto SizeOf = [&](const AccessRange &Range) { return B.CreateSub(Range.End, Range.Begin); };
  AccessRange All = *Slices.front();
  Value *Sum = SizeOf(All);
  for (const AccessRange *Next : drop_begin(Slices)) {
    widen(B, All, *Next);
    Sum = B.CreateAdd(Sum, SizeOf(*Next));
  }
  Value *Overlap = B.CreateICmpSLE(SizeOf(All), Sum);
  for (AccessRange *Own : Slices)
    for (auto Field : {&AccessRange::Begin, &AccessRange::End, &AccessRange::Traffic})
      Own->*Field = B.CreateSelect(Overlap, All.*Field, Own->*Field);
}

/// Moves the loads of the groups that lean on one into it, and widens its range by theirs.
void adoptGuesses(IRBuilderBase &B, size_t Host, const Footprint &Accessed,
                  ArrayRef<AccessGroup *> Groups, MutableArrayRef<AccessRange> Ranges) {
  for (auto [Found, Guess, Reached] : zip(Accessed.Groups, Groups, Ranges))
    if (Found.Host == Host) {
      append_range(Groups[Host]->Accesses, std::exchange(Guess->Accesses, {}));
      Groups[Host]->Speculative |= Guess->Speculative;
      widen(B, Ranges[Host], Reached);
    }
}

/// Whether a group's range can be handled as a whole. The loop may never get to what lies outside
/// its own exact range, so that is tried first.
Value *emitWholeness(IRBuilderBase &B, const Footprint::Group &Group, const AccessRange &Own,
                     const AccessRange &All) {
  Value *Dense = emitDensity(B, All, Group);
  if (!Group.mayBeCopied() || (Group.Exact && All.Begin == Own.Begin))
    return Dense;
  CallInst *Trial = emitRuntimeCall(B, RuntimeFunction::can_widen_,
                                    {Own.Begin, Group.Exact ? Own.End : Own.Begin, All.Begin,
                                     B.CreateSelect(Dense, All.End, All.Begin)});
  markRemovable(*Trial);
  Dense = B.CreateAnd(B.CreateIsNotNull(Trial), Dense);
  return Group.Written ? B.CreateAnd(All.RowsAscend, Dense) : Dense;
}

} // namespace

Value *emitAlignmentTest(IRBuilderBase &B, const Loop &TheLoop, ScalarEvolution &SE,
                         ValueToValueMapTy &Versioned) {
  MapVector<Value *, uint64_t> Masks;
  for (BasicBlock *Block : TheLoop.blocks())
    for (Instruction &I : *Block) {
      if (!isa<LoadInst, StoreInst>(I) || !getLoadStoreType(&I)->isFloatingPointTy())
        continue;
      Align Natural = I.getDataLayout().getABITypeAlign(getLoadStoreType(&I));
      const SCEV *Address = addressOf(&I, SE);
      const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
      if (getLoadStoreAlignment(&I) >= Natural || !Base || !SE.isLoopInvariant(Base, &TheLoop) ||
          SE.getMinTrailingZeros(SE.removePointerBase(Address)) < Log2(Natural))
        continue;
      Masks[Base->getValue()] |= Natural.value() - 1;
      Value *Copy = Versioned[&I];
      isa<LoadInst>(I) ? cast<LoadInst>(Copy)->setAlignment(Natural)
                       : cast<StoreInst>(Copy)->setAlignment(Natural);
    }
  Value *Excess = B.getInt64(0);
  for (auto [Base, Mask] : Masks)
    Excess = B.CreateOr(B.CreateAnd(B.CreatePtrToInt(Base, B.getInt64Ty()), Mask), Excess);
  return B.CreateIsNull(Excess);
}

Value *emitRangeTest(IRBuilderBase &B, const Footprint &Accessed, ArrayRef<AccessGroup *> Groups,
                     ArrayRef<AccessRange> Measured, bool Reverses) {
  SmallVector<AccessRange> Ranges(Measured);
  AccessRange Indices = Ranges.pop_back_val();
  Value *Passes = B.CreateIsNotNeg(Indices.Begin), *RowsAreApart = B.getTrue();
  Passes = B.CreateAnd(B.CreateICmpSLE(Indices.End, B.getInt64(Assumptions::IndexLimit)), Passes);
  SmallVector<AccessGroup *> Apart;
  for (auto [Index, Found, Group] : enumerate(Accessed.Groups, Groups)) {
    if (Found.Measurements.empty() || Found.Host)
      continue;
    if (Reverses && Found.FirstSlice == Index)
      uniteSlices(B, Index, Accessed, Ranges);
    AccessRange Own = Ranges[Index];
    adoptGuesses(B, Index, Accessed, Groups, Ranges);
    Group->Begin = Ranges[Index].Begin;
    Group->End = Ranges[Index].End;
    if (!Found.Interleaved)
      Apart.push_back(Group);
    for (auto [Other, Its] : zip(Groups, Accessed.Groups))
      if (Found.Interleaved && Its.Written && Its.Base != Found.Base)
        Passes = B.CreateAnd(emitAreApart(B, *Group, *Other), Passes);
    if (!Reverses && !Group->Speculative)
      continue;
    if (Group->Written)
      RowsAreApart = B.CreateAnd(Ranges[Index].RowsAscend, RowsAreApart);
    Value *IsWhole = emitWholeness(B, Found, Own, Ranges[Index]);
    Group->IsDense = Group->Speculative ? nullptr : cast<Instruction>(IsWhole);
    Passes = B.CreateAnd(IsWhole, Passes);
  }
  for (AccessGroup *Group : Groups)
    Group->RowsAreApart = RowsAreApart;
  return B.CreateAnd(emitDisjointness(B, Apart), Passes);
}

} // namespace ebb
