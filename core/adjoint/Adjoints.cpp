//===- Adjoints.cpp - The adjoints of values and of memory ----------------===//

#include "core/adjoint/Adjoints.h"

#include "core/adjoint/UpdateCache.h"
#include "core/analysis/Activity.h"
#include "core/plan/Steps.h"
#include "core/reports/Explain.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/Fallbacks.h"
#include "core/support/Runtime.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {

ValueAdjoints::ValueAdjoints(const Function &Primal, const ReverseContext &Context, Primals &Values,
                             IRBuilderBase &B)
    : Active(Context.Active), Values(Values), B(B) {
  Waiting.insert(pointer_iterator(Primal.arg_begin()), pointer_iterator(Primal.arg_end()));
  for (const Instruction &I : instructions(Primal))
    for (Value *Source : sourcesOf(Context, I))
      if (auto *From = dyn_cast<Instruction>(Source);
          From && (isa<PHINode>(I) || From->getParent() != I.getParent()))
        Waiting.insert(From);
}

void ValueAdjoints::add(Value *V, Plane P, Guarded Adjoint) {
  if (Active.of(V).contains(P))
    Pending[{V, P}] = Guarded::add(B, Pending.lookup({V, P}), Adjoint, P);
}

AllocaInst *ValueAdjoints::variableOf(Key K) {
  AllocaInst *&Variable = Variables[K];
  if (!Variable)
    Variable = Values.createVariable(derivativeType(K.first->getType(), Plane(K.second)));
  return Variable;
}

Guarded ValueAdjoints::take(Value *V, Plane P) {
  Guarded Sum = std::exchange(Pending[{V, P}], {});
  if (!Waiting.contains(V))
    return Sum;
  AllocaInst *Variable = variableOf({V, P});
  Value *Earlier = B.CreateLoad(Variable->getAllocatedType(), Variable);
  B.CreateStore(Constant::getNullValue(Earlier->getType()), Variable);
  return Guarded::add(B, Sum, {Earlier}, P);
}

Value *ValueAdjoints::takeResolved(Value *V, Plane P) {
  Guarded Sum = take(V, P);
  return Sum.Sum ? Sum.resolve(B) : Constant::getNullValue(derivativeType(V->getType(), P));
}

Value *ValueAdjoints::isZero(Value *V, Plane P) {
  AllocaInst *Variable = variableOf({V, P});
  Type *T = Variable->getAllocatedType();
  return T->isFloatingPointTy() ? B.CreateFCmpOEQ(B.CreateLoad(T, Variable), ConstantFP::getZero(T))
                                : B.getFalse();
}

void ValueAdjoints::endBlock() {
  for (auto &[K, Adjoint] : Pending) {
    if (!Adjoint.Sum)
      continue;
    assert(Waiting.contains(K.first) && "an adjoint that outlives its block is taken later");
    AllocaInst *Variable = variableOf(K);
    Value *Earlier = B.CreateLoad(Variable->getAllocatedType(), Variable);
    B.CreateStore(emitSum(B, Earlier, Adjoint.resolve(B), Plane(K.second)), Variable);
  }
  Pending.clear();
}

static Value *pointerOf(Instruction &Access) { return Access.getOperand(isa<StoreInst>(Access)); }

static Type *typeOf(Instruction &Access) {
  return isa<StoreInst>(Access) ? Access.getOperand(0)->getType() : Access.getType();
}

static Align alignmentOf(Instruction &Access) {
  auto *Atomic = dyn_cast<AtomicRMWInst>(&Access);
  return Atomic ? Atomic->getAlign() : getLoadStoreAlignment(&Access);
}

MemoryAdjoints::MemoryAdjoints(const Plan &ThePlan, const Program &P, Function &Reverse, Lane Of,
                               Primals &Values, IRBuilderBase &B)
    : ThePlan(ThePlan), TheProgram(P), Values(Values), B(B), Of(Of), TheMirror(Reverse, Of) {
  IRBuilder<> Entry(&Reverse.getEntryBlock(), Reverse.getEntryBlock().begin());
  // A loop's stages are one object, so that one register reaches them all.
  for (const LoopPlan &Counted : make_second_range(ThePlan.LoopPlans)) {
    if (Counted.Staged.empty())
      continue;
    AllocaInst *Object = Entry.CreateAlloca(B.getInt8Ty());
    uint64_t Bytes = 0;
    for (ArrayRef<LoadInst *> Together : Counted.Staged) {
      bool AsStruct = is_contained(Counted.WholeStructs, Together.front());
      uint64_t Start = Bytes;
      for (auto [Field, Load] : enumerate(Together)) {
        Plane In = *planeOf(Load->getType());
        uint64_t Size = realSize(In);
        Stages[Load] = {Object, AsStruct ? Start + Field * Size : Bytes,
                        AsStruct ? Together.size() * Size : Size,
                        derivativeType(Load->getType(), In)};
        Bytes += Counted.Strip * Size;
      }
    }
    Object->setAllocatedType(ArrayType::get(B.getInt8Ty(), Bytes));
    Object->setAlignment(Align(64));
  }
  for (const Loop *L : make_first_range(ThePlan.LoopPlans))
    for (const Chain &Each : chainsOf(L)) {
      ChainState &State = Chains[&Each];
      State.LastAddress = Values.createVariable(B.getPtrTy());
      Type *Real = derivativeType(Each.trailing().getType(), *planeOf(Each.trailing().getType()));
      for (ArrayRef<LoadInst *> Loads : Each.ByLag) {
        if (!State.Shares.empty())
          State.Carried.push_back(Values.createVariable(Real));
        State.Shares.push_back(Values.createVariable(Real));
        for (const LoadInst *Load : Loads)
          Chained[Load] = State.Shares.back();
      }
    }
}

ArrayRef<Chain> MemoryAdjoints::chainsOf(const Loop *L) const {
  return L ? ThePlan.LoopPlans.find(L)->second.Chains : ArrayRef<Chain>();
}

MirrorPlace MemoryAdjoints::placeOf(Instruction &Access, Plane P) {
  Value *Pointer = pointerOf(Access);
  if (const AllocaInst *Object = ThePlan.Locals.objectOf(Pointer))
    return {Values.rebase(Pointer, [&](Value *) { return TheMirror.localSlot(*Object, P); }),
            alignmentOf(Access), P, Of};
  const AccessGroup *Group = ThePlan.Versions.groupOf(&Access);
  bool Buffered = ThePlan.Updates.lookup(dyn_cast<LoadInst>(&Access)) == Update::Buffered;
  Value *Offset = Buffered ? BufferOffsets.at({Group, P}) : TheMirror.offset(P);
  return {
      Values.shift(Pointer, Offset),     alignmentOf(Access), P, Of, Group ? Group->Scope : nullptr,
      Group ? Group->ApartFrom : nullptr};
}

void MemoryAdjoints::addAt(MirrorPlace Place, Type *T, Value *Adjoint) {
  Place.store(B, T, emitSum(B, Place.load(B, T), Adjoint, Place.In));
}

void MemoryAdjoints::addUnlessZero(MirrorPlace Place, Type *T, Value *Adjoint) {
  Function *F = B.GetInsertBlock()->getParent();
  BasicBlock *Update = BasicBlock::Create(B.getContext(), "", F);
  BasicBlock *Done = BasicBlock::Create(B.getContext(), "", F);
  B.CreateCondBr(B.CreateFCmpUNE(Adjoint, ConstantFP::getZero(Adjoint->getType())), Update, Done);
  B.SetInsertPoint(Update);
  addAt(Place, T, Adjoint);
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
}

/// A lock covers the reals that start in its stretch of memory, so each takes its own.
void MemoryAdjoints::addLocked(Instruction &Load, Plane P, Value *Adjoint) {
  const DataLayout &DL = Load.getDataLayout();
  MirrorPlace Place = placeOf(Load, P);
  explainLock(B, Load, TheProgram);
  auto AddOne = [&](Value *Part, uint64_t Offset) {
    Value *Primal = B.CreatePtrAdd(Values.get(pointerOf(Load)), B.getInt64(Offset));
    emitRuntimeCallIf(B, TheMirror.isShared(), RuntimeFunction::lock_adjoint_, {Primal});
    addAt(Place.at(B, Offset), Part->getType(), Part);
    emitRuntimeCallIf(B, TheMirror.isShared(), RuntimeFunction::unlock_adjoint_, {Primal});
  };
  forEachField(Load.getType(), DL, [&](Type *, ArrayRef<unsigned> Path, uint64_t Offset) {
    Value *Field = Path.empty() ? Adjoint : B.CreateExtractValue(Adjoint, Path);
    uint64_t Size = DL.getTypeStoreSize(Field->getType()), Count = Size / realSize(P);
    if (Count <= 1 || Size % realSize(P) != 0)
      return AddOne(Field, Offset);
    Value *Words =
        B.CreateBitCast(Field, FixedVectorType::get(B.getIntNTy(8 * realSize(P)), Count));
    for (uint64_t Lane = 0; Lane != Count; ++Lane)
      AddOne(B.CreateExtractElement(Words, Lane), Offset + Lane * realSize(P));
  });
}

/// The adjoint of a memcpy has to know of misaligned reals. See runtime/shadow/derivatives.cpp.
void MemoryAdjoints::reportIfMisaligned(Instruction &Access, Plane P) {
  uint64_t Size = Access.getDataLayout().getTypeStoreSize(derivativeType(typeOf(Access), P));
  if (alignmentOf(Access) >= realSize(P) || Size < realSize(P) ||
      ThePlan.Locals.objectOf(pointerOf(Access)))
    return;
  Value *Pointer = Values.get(pointerOf(Access));
  Value *Misaligned =
      B.CreateIsNotNull(B.CreateAnd(B.CreatePtrToInt(Pointer, B.getInt64Ty()), realSize(P) - 1));
  if (isa<StoreInst>(Access))
    emitRuntimeCallIf(B, Misaligned, RuntimeFunction::forget_unaligned_,
                      {Pointer, B.getInt64(Size)});
  else
    emitRuntimeCallIf(B, Misaligned, RuntimeFunction::note_unaligned_,
                      {Pointer, B.getInt64(Size), B.getInt32(Of.channel(P))});
}

Value *MemoryAdjoints::stageOf(const Instruction &Load) {
  const Stage &Own = Stages.at(&Load);
  Value *Position = Values.positionInStrip(*ThePlan.scopeOf(&Load));
  return B.CreateInBoundsPtrAdd(
      B.CreateInBoundsGEP(ArrayType::get(B.getInt8Ty(), Own.Stride), Own.Object, Position),
      B.getInt64(Own.Offset));
}

Value *MemoryAdjoints::readStage(LoadInst &Load) {
  LoadInst *Read = B.CreateLoad(Stages.at(&Load).Real, stageOf(Load));
  markStageAccess(*Read);
  return Read;
}

void MemoryAdjoints::writeStage(const Instruction &Load, Value *Adjoint) {
  markStageAccess(*B.CreateStore(Adjoint, stageOf(Load)));
}

void MemoryAdjoints::addStagedStructs(LoadInst &First) {
  const Stage &Own = Stages.at(&First);
  Plane P = *planeOf(First.getType());
  Value *Position = Values.positionInStrip(*ThePlan.scopeOf(&First));
  Value *Fields = B.getInt64(Own.Stride / realSize(P)), *Earlier = B.CreateNUWMul(Position, Fields);
  Value *Count = B.CreateNUWAdd(Earlier, Fields);
  MirrorPlace Place = placeOf(First, P);
  Value *Begin = B.CreateGEP(Own.Real, Place.Address, B.CreateNeg(Earlier));
  Value *Sums = B.CreateInBoundsPtrAdd(Own.Object, B.getInt64(Own.Offset));
  Place.Alignment = Align(realSize(P));

  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Body = BasicBlock::Create(B.getContext(), "scatter", Before->getParent());
  BasicBlock *Done = BasicBlock::Create(B.getContext(), "", Before->getParent());
  B.CreateBr(Body);
  B.SetInsertPoint(Body);
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
  LoadInst *Sum = B.CreateLoad(Own.Real, B.CreateInBoundsGEP(Own.Real, Sums, Index));
  markStageAccess(*Sum);
  Place.Address = B.CreateGEP(Own.Real, Begin, Index);
  addAt(Place, First.getType(), Sum);
  Value *Next = B.CreateNUWAdd(Index, B.getInt64(1));
  Index->addIncoming(B.getInt64(0), Before);
  Index->addIncoming(Next, Body);
  B.CreateCondBr(B.CreateICmpEQ(Next, Count), Done, Body);
  B.SetInsertPoint(Done);
}

/// Each look-up in the cache has several branches. In fallbacks they would take a fifth of a link.
CallInst *MemoryAdjoints::keepCallInFallback(const Instruction &Access, CallInst *LookUp) const {
  if (const Loop *L = ThePlan.scopeOf(&Access); L && isFallback(*L))
    LookUp->setIsNoInline();
  return LookUp;
}

void MemoryAdjoints::add(Instruction &Load, Plane P, Value *Adjoint) {
  if (AllocaInst *Share = Chained.lookup(&Load)) {
    B.CreateStore(emitSum(B, B.CreateLoad(Share->getAllocatedType(), Share), Adjoint, P), Share);
    return;
  }
  if (ThePlan.Accumulations.contains(&Load) && !ThePlan.usesCache(ThePlan.scopeOf(&Load)))
    return;
  if (Stages.contains(&Load))
    return writeStage(Load, Adjoint);
  addNow(Load, P, Adjoint);
}

void MemoryAdjoints::addNow(Instruction &Load, Plane P, Value *Adjoint) {
  Update How = isa<LoadInst>(Load) ? ThePlan.Updates.lookup(cast<LoadInst>(&Load)) : Update::Locked;
  if (How == Update::Locked)
    addLocked(Load, P, Adjoint);
  else if (How == Update::Cached)
    keepCallInFallback(Load, emitCachedAdd(B, placeOf(Load, P), Values.get(pointerOf(Load)),
                                           TheMirror.isShared(), Adjoint));
  else
    addAt(placeOf(Load, P), Load.getType(), Adjoint);
  reportIfMisaligned(Load, P);
}

Value *MemoryAdjoints::readCache(Instruction &Store, const MirrorPlace &Place, bool Clears) {
  if (!ThePlan.usesCache(ThePlan.scopeOf(&Store)) || !ThePlan.mayBeShared(Store))
    return nullptr;
  uint64_t Size = Store.getDataLayout().getTypeStoreSize(typeOf(Store));
  if (!typeOf(Store)->isAggregateType() && Size == realSize(Place.In) && alignmentOf(Store) >= Size)
    return B.CreateBitCast(keepCallInFallback(Store, emitCachedRead(B, Place, Clears)),
                           derivativeType(typeOf(Store), Place.In));
  emitCacheFlush(B);
  return nullptr;
}

Value *MemoryAdjoints::read(Instruction &Store, Plane P) {
  MirrorPlace Place = placeOf(Store, P);
  Value *Cached = readCache(Store, Place, /*Clears=*/false);
  return emitSum(B, Place.load(B, typeOf(Store)), Cached, P);
}

Value *MemoryAdjoints::take(StoreInst &Store, Plane P) {
  if (ThePlan.Accumulations.contains(&Store) && !ThePlan.usesCache(ThePlan.scopeOf(&Store)))
    return read(Store, P);
  MirrorPlace Place = placeOf(Store, P);
  Value *Cached = readCache(Store, Place, /*Clears=*/true);
  auto LockIfCommon = [&](RuntimeFunction Which) {
    if (ThePlan.CommonStores.contains(&Store))
      emitRuntimeCallIf(B, TheMirror.isShared(), Which, {Values.get(pointerOf(Store))});
  };
  LockIfCommon(RuntimeFunction::lock_adjoint_);
  Value *Adjoint = emitSum(B, Place.load(B, typeOf(Store)), Cached, P);
  Place.store(B, typeOf(Store), nullptr);
  LockIfCommon(RuntimeFunction::unlock_adjoint_);
  reportIfMisaligned(Store, P);
  return Adjoint;
}

void MemoryAdjoints::clearLocal(Value *Pointer, Value *Bytes) {
  Value *Size = B.CreateZExtOrTrunc(Values.get(Bytes), B.getInt64Ty());
  const AllocaInst *Object = ThePlan.Locals.objectOf(Pointer);
  for (Plane P : TheProgram.planes().list())
    MirrorPlace{Values.rebase(Pointer, [&](Value *) { return TheMirror.localSlot(*Object, P); }),
                Align(1), P, Of}
        .clear(B, Size);
}

/// A group's access range may begin or end with a field that is no real.
std::pair<Value *, Value *> MemoryAdjoints::boundsOf(const AccessGroup &Group, Plane P) {
  Value *Begin = B.CreateAnd(Values.get(Group.Begin), -uint64_t{realSize(P)});
  return {Begin, B.CreateAnd(Values.get(Group.End), -uint64_t{realSize(P)})};
}

void MemoryAdjoints::openLoop(const Loop &L) {
  if (ThePlan.LoopPlans.find(&L)->second.FlushesCache)
    emitCacheFlush(B);
  for (auto [Group, P] : ThePlan.LoopPlans.find(&L)->second.Buffers) {
    auto [Begin, End] = boundsOf(*Group, Plane(P));
    RuntimeFunction Open = Group->Written       ? RuntimeFunction::lock_updates_
                           : Group->Speculative ? RuntimeFunction::buffer_updates_
                                                : RuntimeFunction::open_updates_;
    BufferOffsets[{Group, P}] =
        emitRuntimeCall(B, Open, {Begin, End, B.getInt32(Of.channel(Plane(P)))});
  }
  for (const Chain &Each : chainsOf(&L))
    for (AllocaInst *Carried : Chains[&Each].Carried)
      B.CreateStore(Constant::getNullValue(Carried->getAllocatedType()), Carried);
}

void MemoryAdjoints::beginBlock(const BasicBlock &Block) {
  if (const Loop *L = ThePlan.Loops.getLoopFor(&Block); L && L->getLoopLatch() == &Block)
    for (const Chain &Each : chainsOf(L))
      for (AllocaInst *Share : Chains[&Each].Shares)
        B.CreateStore(ConstantFP::getNegativeZero(Share->getAllocatedType()), Share);
  for (const LoadInst *Load : ThePlan.Optional)
    if (ThePlan.scopeOf(Load)->getLoopLatch() == &Block)
      writeStage(*Load, Constant::getNullValue(Stages.at(Load).Real));
}

void MemoryAdjoints::endIteration(const Loop &L) {
  auto Read = [&](AllocaInst *Variable) {
    return B.CreateLoad(Variable->getAllocatedType(), Variable);
  };
  for (const Chain &Each : chainsOf(&L)) {
    const ChainState &State = Chains[&Each];
    Type *T = Each.trailing().getType();
    Value *Sum = Read(State.Shares.front());
    for (auto [Carried, Share] : zip_equal(State.Carried, drop_begin(State.Shares))) {
      Value *Earlier = Read(Carried);
      B.CreateStore(Sum, Carried);
      Sum = emitSum(B, Earlier, Read(Share), *planeOf(T));
    }
    MirrorPlace Place = placeOf(Each.trailing(), *planeOf(T));
    B.CreateStore(Place.Address, State.LastAddress);
    Each.Guarded ? addUnlessZero(Place, T, Sum) : addAt(Place, T, Sum);
  }
}

void MemoryAdjoints::closeLoop(const Loop &L) {
  for (const Chain &Each : chainsOf(&L)) {
    Type *T = Each.trailing().getType();
    Value *Address = B.CreateLoad(B.getPtrTy(), Chains[&Each].LastAddress);
    // A short loop reads nothing in a gap of the chain, and another thread may own what is there.
    bool SparesGaps = ThePlan.Primal.Concurrent &&
                      any_of(Each.ByLag, [](ArrayRef<LoadInst *> Loads) { return Loads.empty(); });
    for (AllocaInst *Carried : reverse(Chains[&Each].Carried)) {
      Address = B.CreatePtrAdd(Address, B.getInt64(Each.Stride));
      MirrorPlace Place = {Address, Align(realSize(*planeOf(T))), *planeOf(T), Of};
      Value *Sum = B.CreateLoad(Carried->getAllocatedType(), Carried);
      Each.Guarded || SparesGaps ? addUnlessZero(Place, T, Sum) : addAt(Place, T, Sum);
    }
  }
  for (auto [Group, P] : ThePlan.LoopPlans.find(&L)->second.Buffers) {
    auto [Begin, End] = boundsOf(*Group, Plane(P));
    emitRuntimeCall(B, RuntimeFunction::close_updates_,
                    {Begin, End, B.getInt32(Of.channel(Plane(P))), BufferOffsets.at({Group, P})});
  }
}

} // namespace ebb
