//===- TapeLayout.cpp - The tape, for its writer and its reader -----------===//

#include "core/adjoint/TapeLayout.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {

/// The vectoriser takes no access of a single bit.
static Type *storedType(Type *T) { return T->isIntOrIntVectorTy(1) ? T->getWithNewBitWidth(8) : T; }

void TapeLayout::add(Slot S, const Loop *Scope, Type *Held) {
  Places.insert({{S.Owner, S.Kind}, {Scope, Held}});
  Frames.try_emplace(Scope);
}

TapeLayout::TapeLayout(const Plan &ThePlan) : DL(ThePlan.Primal.Body->getDataLayout()) {
  LLVMContext &Context = ThePlan.Primal.Body->getContext();
  Type *Pointer = PointerType::getUnqual(Context);
  for (const Value *V : ThePlan.Taped)
    add({V, ValueOf}, ThePlan.scopeOf(V), V->getType());
  for (const Instruction *Call : ThePlan.Calls)
    add({Call, RecordOf}, ThePlan.scopeOf(Call), Pointer);
  for (const auto &[L, Counted] : reverse(ThePlan.LoopPlans)) {
    if (!Counted.Last)
      add({L, LastOf}, L->getParentLoop(), Type::getInt64Ty(Context));
    if (!Counted.Last && hasFrame(L))
      add({L, LinkOf}, L, Pointer);
    if (hasFrame(L))
      add({L, FramesOf}, L->getParentLoop(), Pointer);
  }

  // The largest slots come first, which aligns them all.
  auto SizeOf = [&](const Place *P) {
    return DL.getTypeAllocSize(storedType(P->Held)).getFixedValue();
  };
  SmallVector<Place *> BySize(make_pointer_range(make_second_range(Places)));
  sort(BySize,
       [&](Place *X, Place *Y) { return std::pair(SizeOf(Y), X) < std::pair(SizeOf(X), Y); });
  for (Place *Each : BySize)
    Each->Offset = std::exchange(Frames[Each->Scope].Size, Frames[Each->Scope].Size + SizeOf(Each));

  // More streams than this would outrun the prefetcher.
  constexpr uint64_t WidestColumns = 128;
  for (auto &[Scope, Each] : Frames) {
    bool Counted = Scope && ThePlan.LoopPlans.find(Scope)->second.Last;
    bool Flat =
        Counted && Scope->isInnermost() && Each.Size <= WidestColumns &&
        none_of(ThePlan.Calls, [&, Scope = Scope](Instruction *I) { return Scope->contains(I); });
    Each.Order = Flat ? Frame::Columns : Counted ? Frame::Rows : Frame::Single;
    if (!Flat)
      Each.Size = alignTo(Each.Size, abi::TapeAlignment);
  }
}

static Value *emitCount(IRBuilderBase &B, Value *Last) {
  return B.CreateNUWAdd(Last, B.getInt64(1));
}

Value *TapeLayout::emitSize(IRBuilderBase &B, const Loop *Scope, Value *Last) const {
  const Frame &Each = Frames.at(Scope);
  Value *Bytes = B.getInt64(Each.Size);
  if (Each.Order != Frame::Single)
    Bytes = B.CreateMul(Bytes, emitCount(B, Last));
  if (Each.Size % abi::TapeAlignment != 0)
    Bytes =
        B.CreateAnd(B.CreateAdd(Bytes, B.getInt64(abi::TapeAlignment - 1)), -abi::TapeAlignment);
  return Bytes;
}

Value *TapeLayout::emitAllocation(IRBuilderBase &B, const Loop *Scope, Value *Last) const {
  Value *Memory = emitTapeAllocation(B, emitSize(B, Scope, Last));
  markTapeAccess(*cast<Instruction>(Memory)); // The inliner hands this on to the helper's accesses.
  return Memory;
}

Value *TapeLayout::emitAddress(IRBuilderBase &B, Slot S, Cursor At) const {
  const Place &Where = placeOf(S);
  const Frame &Each = Frames.at(Where.Scope);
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
  markTapeAccess(*B.CreateAlignedStore(V, emitAddress(B, S, At), Align(1)));
}

Value *TapeLayout::emitLoad(IRBuilderBase &B, Slot S, Cursor At) const {
  Type *Held = placeOf(S).Held;
  LoadInst *Load = B.CreateAlignedLoad(storedType(Held), emitAddress(B, S, At), Align(1));
  markTapeAccess(*Load);
  return Load->getType() == Held ? Load : B.CreateIsNotNull(Load);
}

} // namespace ebb
