//===- Mirror.cpp - Generated code's access to the mirror -----------------===//

#include "core/shadow/Mirror.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/Runtime.h"
#include "runtime/support/wrapping.h"

using namespace llvm;

namespace ebb {

using FieldVisitor = function_ref<void(Type *, ArrayRef<unsigned>, uint64_t)>;

static void visitFields(Type *T, const DataLayout &DL, SmallVector<unsigned> &Path, uint64_t Offset,
                        FieldVisitor Visit) {
  if (!T->isAggregateType())
    return Visit(T, Path, Offset);
  auto *Struct = dyn_cast<StructType>(T);
  for (unsigned I = 0, E = Struct ? Struct->getNumElements() : T->getArrayNumElements(); I != E;
       ++I) {
    Type *Field = ExtractValueInst::getIndexedType(T, I);
    uint64_t At =
        Struct ? DL.getStructLayout(Struct)->getElementOffset(I) : I * DL.getTypeAllocSize(Field);
    Path.push_back(I);
    visitFields(Field, DL, Path, Offset + At, Visit);
    Path.pop_back();
  }
}

void forEachField(Type *T, const DataLayout &DL, FieldVisitor Visit) {
  SmallVector<unsigned> Path;
  visitFields(T, DL, Path, 0, Visit);
}

static Instruction *marked(Instruction *Access, const MirrorPlace &Place) {
  markMirrorAccess(*Access, Place.In, Place.Of);
  addScopes(*Access, Place.Within, Place.ApartFrom);
  return Access;
}

/// The offsets of the planes are multiples of a cache line.
static Align alignmentOf(const MirrorPlace &Place) { return std::min(Place.Alignment, Align(64)); }

MirrorPlace MirrorPlace::at(IRBuilderBase &B, uint64_t Offset) const {
  MirrorPlace Moved = *this;
  if (Offset)
    Moved.Address = B.CreateInBoundsPtrAdd(Address, B.getInt64(Offset));
  Moved.Alignment = commonAlignment(Alignment, Offset);
  return Moved;
}

Value *MirrorPlace::load(IRBuilderBase &B, Type *T) const {
  Value *Whole = Constant::getNullValue(derivativeType(T, In));
  forEachField(T, B.GetInsertBlock()->getDataLayout(),
               [&](Type *Field, ArrayRef<unsigned> Path, uint64_t Offset) {
                 MirrorPlace Part = at(B, Offset);
                 Value *Loaded = marked(B.CreateAlignedLoad(derivativeType(Field, In), Part.Address,
                                                            alignmentOf(Part)),
                                        Part);
                 Whole = Path.empty() ? Loaded : B.CreateInsertValue(Whole, Loaded, Path);
               });
  return Whole;
}

void MirrorPlace::store(IRBuilderBase &B, Type *T, Value *Derivative) const {
  Value *Whole = Derivative ? Derivative : Constant::getNullValue(derivativeType(T, In));
  forEachField(T, B.GetInsertBlock()->getDataLayout(),
               [&](Type *, ArrayRef<unsigned> Path, uint64_t Offset) {
                 MirrorPlace Part = at(B, Offset);
                 Value *Field = Path.empty() ? Whole : B.CreateExtractValue(Whole, Path);
                 marked(B.CreateAlignedStore(Field, Part.Address, alignmentOf(Part)), Part);
               });
}

void MirrorPlace::clear(IRBuilderBase &B, Value *Bytes) const {
  marked(B.CreateMemSet(Address, B.getInt8(0), Bytes, alignmentOf(*this)), *this);
}

Value *Mirror::offset(Plane P) {
  if (Offsets[P])
    return Offsets[P];
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  LoadInst *Table =
      B.CreateLoad(B.getPtrTy(), emitThreadField(B, offsetof(abi::ThreadState, mirror)));
  LoadInst *Offset = B.CreateLoad(
      B.getInt64Ty(), B.CreateConstInBoundsGEP1_64(B.getInt64Ty(), Table, Of.channel(P)), "mirror");
  markTapeAccess(*Table);
  markTapeAccess(*Offset);
  return Offsets[P] = Offset;
}

Value *Mirror::isShared() {
  if (Shared)
    return Shared;
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  LoadInst *Flag =
      B.CreateLoad(B.getInt64Ty(), emitThreadField(B, offsetof(abi::ThreadState, concurrent)));
  markTapeAccess(*Flag);
  return Shared = B.CreateIsNotNull(Flag);
}

Value *Mirror::localSlot(const AllocaInst &Object, Plane P) {
  Value *&Slot = Slots[P][&Object];
  if (!Slot) {
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    Slot = B.Insert(Object.clone());
    cast<Instruction>(Slot)->setDebugLoc({});
    MirrorPlace{Slot, Object.getAlign(), P, Of}.clear(
        B, B.getInt64(*Object.getAllocationSize(F.getDataLayout())));
  }
  return Slot;
}

Value *Mirror::shift(IRBuilderBase &B, Value *Root, Value *Offset) {
  Value *Sum = B.CreateAdd(B.CreatePtrToInt(Root, B.getInt64Ty()), Offset);
  if (B.GetInsertBlock()->getModule()->getPIELevel() == PIELevel::Default)
    Sum = B.CreateAnd(Sum, runtime::AddressSpan - 1);
  return B.CreateIntToPtr(Sum, B.getPtrTy());
}

} // namespace ebb
