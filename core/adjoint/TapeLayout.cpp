//===- TapeLayout.cpp - The tape, for its writer and its reader -----------===//

#include "core/adjoint/TapeLayout.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {

/// The vectoriser takes no access of a single bit.
static Type *storedType(Type *T) { return T->isIntOrIntVectorTy(1) ? T->getWithNewBitWidth(8) : T; }

void TapeLayout::add(Slot S, Scope Home, Type *Held) {
  Places.insert({{S.Owner, S.Kind}, {Home, Held}});
  Frames.try_emplace(Home);
}

void TapeLayout::addSlots(const Plan &ThePlan) {
  LLVMContext &Context = ThePlan.Primal.Body->getContext();
  Type *Pointer = PointerType::getUnqual(Context);
  auto HomeOf = [&](const BasicBlock *Block, bool Replayed) -> Scope {
    const Loop *L = ThePlan.Loops.getLoopFor(Block);
    if (Replayed && ThePlan.replayOf(L) == L)
      return L->getHeader();
    if (const BasicBlock *Arm = ThePlan.Arms.lookup(Block))
      return Arm;
    return L;
  };
  for (const Value *V : ThePlan.Taped) {
    const auto *I = dyn_cast<Instruction>(V);
    add({V, ValueOf}, I ? HomeOf(I->getParent(), ThePlan.isReplayed(V)) : nullptr, V->getType());
  }
  for (const Instruction *Call : ThePlan.Calls)
    add({Call, RecordOf}, HomeOf(Call->getParent(), /*Replayed=*/false), Pointer);
  for (const auto &[L, Counted] : reverse(ThePlan.LoopPlans)) {
    Scope Outer = HomeOf(L->getLoopPreheader(), ThePlan.replayOf(L->getParentLoop()));
    for (const BasicBlock *Arm : Counted.SparseArms) {
      add({Arm, LinkOf}, Arm, Pointer);
      add({Arm, FramesOf}, Outer, Pointer);
    }
    if (!Counted.Last)
      add({L, LastOf}, Outer, Type::getInt64Ty(Context));
    if (!Counted.Last && hasFrame(L))
      add({L, LinkOf}, L, Pointer);
    if (hasFrame(L))
      add({L, FramesOf}, Outer, Pointer);
  }
}

TapeLayout::TapeLayout(const Plan &ThePlan) : DL(ThePlan.Primal.Body->getDataLayout()) {
  addSlots(ThePlan);

  // The largest slots come first, which aligns them all.
  auto SizeOf = [&](const Place *P) {
    return DL.getTypeAllocSize(storedType(P->Held)).getFixedValue();
  };
  SmallVector<Place *> BySize(make_pointer_range(make_second_range(Places)));
  sort(BySize,
       [&](Place *X, Place *Y) { return std::pair(SizeOf(Y), X) < std::pair(SizeOf(X), Y); });
  for (Place *Each : BySize) {
    Frame &Home = Frames[Each->Home];
    Each->Offset = std::exchange(Home.Size, Home.Size + SizeOf(Each));
    Each->Index = Home.Slots++;
  }

  // More streams than this would outrun the prefetcher.
  constexpr uint64_t WidestColumns = 128;
  for (auto &[Home, Each] : Frames) {
    const auto *L = dyn_cast_if_present<const Loop *>(Home);
    bool Counted = L && ThePlan.LoopPlans.find(L)->second.Last;
    bool Flat = Counted && L->isInnermost() && Each.Size <= WidestColumns &&
                none_of(ThePlan.Calls, [&](Instruction *I) { return L->contains(I); });
    Each.Order = Flat ? Frame::Columns : Counted ? Frame::Rows : Frame::Single;
    if (!Flat)
      Each.Size = alignTo(Each.Size, abi::TapeAlignment);
  }
}

unsigned TapeLayout::columnsOf(Scope Of) const {
  Frame Found = Frames.lookup(Of);
  return Found.Order == Frame::Columns ? Found.Slots : 0;
}

static Value *emitCount(IRBuilderBase &B, Value *Last) {
  return B.CreateNUWAdd(Last, B.getInt64(1));
}

Value *TapeLayout::emitSize(IRBuilderBase &B, Scope Of, Value *Last) const {
  const Frame &Each = Frames.at(Of);
  Value *Bytes = B.getInt64(Each.Size);
  if (Each.Order != Frame::Single)
    Bytes = B.CreateMul(Bytes, emitCount(B, Last));
  if (Each.Size % abi::TapeAlignment != 0)
    Bytes =
        B.CreateAnd(B.CreateAdd(Bytes, B.getInt64(abi::TapeAlignment - 1)), -abi::TapeAlignment);
  return Bytes;
}

Value *TapeLayout::emitAllocation(IRBuilderBase &B, Scope Of, Value *Last) const {
  Value *Memory = emitTapeAllocation(B, emitSize(B, Of, Last));
  markTapeAccess(*cast<Instruction>(Memory)); // The inliner hands this on to the helper's accesses.
  return Memory;
}

Value *TapeLayout::emitAddress(IRBuilderBase &B, Slot S, Cursor At) const {
  const Place &Where = placeOf(S);
  const Frame &Each = Frames.at(Where.Home);
  Value *Offset = B.getInt64(Where.Offset), *Base = At.Base;
  if (Each.Order == Frame::Columns) {
    Value *Column = B.CreateInBoundsPtrAdd(Base, B.CreateMul(Offset, emitCount(B, At.Last)));
    return B.CreateInBoundsGEP(storedType(Where.Held), Column, At.Iteration);
  }
  if (Each.Order == Frame::Rows)
    Base = B.CreateInBoundsGEP(ArrayType::get(B.getInt8Ty(), Each.Size), Base, At.Iteration);
  return B.CreateInBoundsPtrAdd(Base, Offset);
}

void TapeLayout::emitStore(IRBuilderBase &B, Slot S, Cursor At, Value *V) const {
  if (storedType(V->getType()) != V->getType())
    V = B.CreateZExt(V, storedType(V->getType()));
  StoreInst *Store = B.CreateAlignedStore(V, emitAddress(B, S, At), Align(1));
  markTapeAccess(*Store);
  if (const Frame &Home = Frames.at(placeOf(S).Home); Home.Order == Frame::Columns)
    markColumnStore(*Store, placeOf(S).Index, Home.Slots);
}

Value *TapeLayout::emitLoad(IRBuilderBase &B, Slot S, Cursor At) const {
  Type *Held = placeOf(S).Held;
  LoadInst *Load = B.CreateAlignedLoad(storedType(Held), emitAddress(B, S, At), Align(1));
  markTapeAccess(*Load);
  return Load->getType() == Held ? Load : B.CreateIsNotNull(Load);
}

} // namespace ebb
