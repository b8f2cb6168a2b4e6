//===- Atomics.cpp - Synchronisation that is not a call -------------------===//
//
// An atomic access orders threads even where it looks inactive, and a real must change together
// with its tangent. So each becomes a tiny ordered section, as does a volatile access.
//
// The exception is a *blind* update, such as `sum += v` with the old value unused. Those commute
// and tell a thread nothing. Their tangent is another such update, and their adjoint only reads.
// They need no order as long as nothing else touches the same object, which is sure if every atomic
// access of that width is blind.
//
//===----------------------------------------------------------------------===//

#include "omp/pass/Rewrites.h"

#include "core/support/Runtime.h"
#include "omp/runtime/interface.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::omp {
namespace {

struct SharedAccess {
  Instruction *Access;
  Value *Address;
  Type *Accessed;

  uint64_t width() const { return Access->getDataLayout().getTypeStoreSize(Accessed); }

  bool isBlind() const {
    auto *Update = dyn_cast<AtomicRMWInst>(Access);
    if (!Update || !Update->use_empty())
      return false;
    AtomicRMWInst::BinOp Operation = Update->getOperation();
    if (Update->isFloatingPointOperation())
      return Operation == AtomicRMWInst::FAdd || Operation == AtomicRMWInst::FSub;
    return Operation != AtomicRMWInst::Xchg;
  }
};

bool isPrivate(const Value *Address) {
  const Value *Object = getUnderlyingObject(Address);
  // LLVM counts a volatile access as a capture.
  return isa<AllocaInst>(Object) && all_of(Object->users(), [&](const User *U) {
           const auto *Store = dyn_cast<StoreInst>(U);
           return Store ? Store->getValueOperand() != Object
                        : isa<LoadInst>(U) || cast<Instruction>(U)->isLifetimeStartOrEnd();
         });
}

std::optional<SharedAccess> asSharedAccess(Instruction &I) {
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return SharedAccess{&I, Update->getPointerOperand(), Update->getType()};
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return SharedAccess{&I, Exchange->getPointerOperand(), Exchange->getNewValOperand()->getType()};
  Value *Address = getLoadStorePointerOperand(&I);
  if (Address && (I.isAtomic() || I.isVolatile()) && !isPrivate(Address))
    return SharedAccess{&I, Address, getLoadStoreType(&I)};
  return std::nullopt;
}

/// A hand-made update often reads the old value with a plain load, and then compares and swaps.
void collectSharedAccesses(Function &F, SmallVectorImpl<SharedAccess> &Accesses) {
  DenseSet<const Value *> Swapped;
  for (Instruction &I : instructions(F))
    if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
      Swapped.insert(Exchange->getPointerOperand());
  for (Instruction &I : instructions(F))
    if (std::optional<SharedAccess> A = asSharedAccess(I))
      Accesses.push_back(*A);
    else if (isa<LoadInst>(I) && Swapped.contains(I.getOperand(0)))
      Accesses.push_back({&I, I.getOperand(0), I.getType()});
}

void emitCall(Instruction *Before, FunctionCallee Callee, ArrayRef<Value *> Arguments = {}) {
  IRBuilder<>(Before).CreateCall(Callee, Arguments)->setDoesNotThrow();
}

void emitSection(const SharedAccess &A) {
  Module &M = *A.Access->getModule();
  emitCall(A.Access, EBB_DECLARE(M, __ebb_omp_begin_atomic), A.Address);
  emitCall(A.Access->getNextNode(), EBB_DECLARE(M, __ebb_omp_end_atomic));
}

/// Fences, and the initialisation of a static local, whose guard is read by an atomic load.
void orderFences(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto Fence = [&](Instruction *Before, Value *Key) {
      emitCall(Before, EBB_DECLARE(*F.getParent(), __ebb_omp_fence), Key);
    };
    if (isa<FenceInst>(I))
      Fence(&I, ConstantPointerNull::get(PointerType::getUnqual(F.getContext())));
    else if (calls(I, "__cxa_guard_acquire"))
      Fence(I.getNextNode(), I.getOperand(0));
    else if (calls(I, "__cxa_guard_release"))
      Fence(&I, I.getOperand(0));
  }
}

} // namespace

void orderAtomics(ArrayRef<CloneInfo> Clones, Mode M) {
  SmallVector<SharedAccess> Accesses;
  for (const CloneInfo &Clone : Clones) {
    if (!Clone.Concurrent)
      continue;
    collectSharedAccesses(*Clone.Body, Accesses);
    if (M.mayReplay())
      orderFences(*Clone.Body);
  }

  DenseSet<uint64_t> ObservedWidths;
  for (const SharedAccess &A : Accesses)
    if (!A.isBlind())
      ObservedWidths.insert(A.width());
  for (const SharedAccess &A : Accesses)
    if (ObservedWidths.contains(A.width()))
      emitSection(A);
}

} // namespace ebb::omp
