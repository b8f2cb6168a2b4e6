//===- UpdateCache.cpp - Generated code's access to the update cache ------===//

#include "core/adjoint/UpdateCache.h"

#include "core/support/Runtime.h"
#include "runtime/abi/update_cache.h"

using namespace llvm;

namespace ebb {

using abi::UpdateCache;

static Value *readField(IRBuilderBase &B, Type *T, size_t Offset) {
  auto *Cache = cast<GlobalVariable>(B.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "__ebb_updates", ArrayType::get(B.getInt64Ty(), sizeof(UpdateCache) / sizeof(int64_t))));
  Cache->setThreadLocal(true);
  return B.CreateLoad(
      T, B.CreateInBoundsPtrAdd(B.CreateThreadLocalAddress(Cache), B.getInt64(Offset)));
}

static Value *emitIsInUse(IRBuilderBase &B) {
  return B.CreateIsNotNull(readField(B, B.getInt64Ty(), offsetof(UpdateCache, used)));
}

static BasicBlock *addBlock(Function &F) { return BasicBlock::Create(F.getContext(), "", &F); }

static void continueIf(IRBuilderBase &B, Value *Condition, BasicBlock *Otherwise) {
  BasicBlock *Next = addBlock(*Otherwise->getParent());
  B.CreateCondBr(Condition, Next, Otherwise);
  B.SetInsertPoint(Next);
}

/// Returns the place in the cache for an address in the mirror, or else goes to `Miss`.
static Value *emitLookUp(IRBuilderBase &B, Value *Mirror, BasicBlock *Miss) {
  continueIf(B, emitIsInUse(B), Miss);
  Value *Address = B.CreatePtrToInt(Mirror, B.getInt64Ty());
  Value *Tag = B.CreateAnd(Address, -UpdateCache::LineBytes);
  Value *Slot = B.CreateLShr(B.CreateMul(Tag, B.getInt64(UpdateCache::Multiplier)),
                             64 - UpdateCache::SlotBits);
  Value *Tags = readField(B, B.getPtrTy(), offsetof(UpdateCache, tags));
  Value *Held = B.CreateLoad(B.getInt64Ty(), B.CreateInBoundsGEP(B.getInt64Ty(), Tags, Slot));
  continueIf(B, B.CreateICmpEQ(Held, Tag), Miss);
  Value *Offset = B.CreateOr(B.CreateMul(Slot, B.getInt64(UpdateCache::LineBytes)),
                             B.CreateAnd(Address, UpdateCache::LineBytes - 1));
  return B.CreateInBoundsPtrAdd(readField(B, B.getPtrTy(), offsetof(UpdateCache, lines)), Offset);
}

static Type *realOf(IRBuilderBase &B, Plane P) {
  return P == abi::FloatPlane ? B.getFloatTy() : B.getDoubleTy();
}

CallInst *emitCachedAdd(IRBuilderBase &Caller, const MirrorPlace &Place, Value *Primal,
                        Value *Shared, Value *Adjoint) {
  auto Define = [](IRBuilderBase &B, Function &Helper) {
    Value *Mirror = Helper.getArg(0), *Share = Helper.getArg(4);
    auto AddAt = [&](Value *Sum) {
      B.CreateStore(B.CreateFAdd(B.CreateLoad(Share->getType(), Sum), Share), Sum);
      B.CreateRetVoid();
    };
    BasicBlock *Alone = addBlock(Helper), *Miss = addBlock(Helper);
    continueIf(B, Helper.getArg(3), Alone);
    AddAt(emitLookUp(B, Mirror, Miss));
    B.SetInsertPoint(Alone);
    AddAt(Mirror);
    B.SetInsertPoint(Miss);
    emitRuntimeCall(B, RuntimeFunction::add_missed_,
                    {Helper.getArg(1), Helper.getArg(2), B.CreateFPCast(Share, B.getDoubleTy())});
    B.CreateRetVoid();
  };
  return emitHelperCall(Caller, "cache" + std::to_string(Place.In), Caller.getVoidTy(),
                        {Place.Address, Primal, Caller.getInt32(Place.Of.channel(Place.In)), Shared,
                         Caller.CreateBitCast(Adjoint, realOf(Caller, Place.In))},
                        Define);
}

CallInst *emitCachedRead(IRBuilderBase &Caller, const MirrorPlace &Place, bool Clears) {
  auto Define = [Clears](IRBuilderBase &B, Function &Helper) {
    Constant *Zero = Constant::getNullValue(Helper.getReturnType());
    BasicBlock *Miss = addBlock(Helper);
    Value *Sum = emitLookUp(B, Helper.getArg(0), Miss);
    Value *Taken = B.CreateLoad(Zero->getType(), Sum);
    if (Clears)
      B.CreateStore(Zero, Sum);
    B.CreateRet(Taken);
    B.SetInsertPoint(Miss);
    B.CreateRet(Zero);
  };
  return emitHelperCall(Caller, (Clears ? "uncache" : "peek") + std::to_string(Place.In),
                        realOf(Caller, Place.In), {Place.Address}, Define);
}

void emitCacheFlush(IRBuilderBase &B) {
  emitRuntimeCallIf(B, emitIsInUse(B), RuntimeFunction::flush_updates_, {});
}

} // namespace ebb
