//===- Spins.cpp - Threads that wait on plain variables -------------------===//
//
// A loop that writes nothing and tests the same memory again and again can only be waiting for
// another thread. If it flushes, the flushes order it, but it may see the change after its last
// one. So each of its tests becomes an ordered point as well. So does each write that may end it,
// since programs leave out the flush before that, and on x86 they get away with it.
//
// If it does not flush, nothing shows where the other thread lets it go, and a team that gets there
// stops. Clang drops `volatile` from a local variable that a region shares, which leaves such
// loops.
//
//===----------------------------------------------------------------------===//

#include "omp/pass/Rewrites.h"

#include "core/program/Calls.h"
#include "core/support/Diagnostics.h"
#include "omp/runtime/interface.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb::omp {
namespace {

bool isFlush(const Instruction &I) { return isa<FenceInst>(I) || calls(I, "__kmpc_flush"); }

/// A call that may pass the time, and is given no memory to write.
bool isPause(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->mayWriteToMemory())
    return false;
  const Function *Callee = Call->getCalledFunction();
  return calls(I, "nanosleep") || calls(I, "__kmpc_omp_taskyield") ||
         ((Call->isInlineAsm() || (Callee && Callee->isDeclaration())) &&
          none_of(Call->args(), [](const Use &U) { return U->getType()->isPointerTy(); }));
}

/// Whether a call gives the same answer each time, as omp_get_thread_num does and a clock does not.
bool isSteady(const CallBase &Call) {
  StringRef Name = Call.getCalledOperand()->getName();
  return Call.onlyReadsMemory() || (Name.starts_with("omp_get_") && !Name.contains("wtime"));
}

/// Whether each iteration computes a value alike, so that only memory can change it.
bool isRepeated(const Value *V, const Loop &L, unsigned Depth = 0) {
  constexpr unsigned Deepest = 8;
  const auto *Call = dyn_cast<CallBase>(V);
  // A loop that tests errno repeats a system call, and waits for no thread.
  if (Call && calleeName(*Call) == "__errno_location")
    return false;
  if (L.isLoopInvariant(V))
    return true;
  return Depth < Deepest && !isa<PHINode>(V) && (!Call || isSteady(*Call)) &&
         all_of(
             cast<Instruction>(V)->operands(),
             [&](const Value *Operand) { return isRepeated(Operand, L, Depth + 1); });
}

bool endsOnMemory(const Loop &L) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  return any_of(Exiting, [&](const BasicBlock *Block) {
    const auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    return Branch && !L.isLoopInvariant(Branch->getCondition()) &&
           isRepeated(Branch->getCondition(), L);
  });
}

enum class Spin { None, Flushing, Bare };

Spin classify(const Loop &L) {
  bool Flushes = false, Pauses = false, Reads = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (I.mayWriteToMemory() && !isFlush(I) && !isPause(I))
        return Spin::None;
      Flushes |= isFlush(I);
      Pauses |= isPause(I) && !I.isLifetimeStartOrEnd() && !I.isDroppable();
      Reads |= isa<LoadInst>(I);
    }
  if (Flushes)
    return Reads ? Spin::Flushing : Spin::None;
  bool Idles = Pauses || L.getHeader()->phis().empty();
  return Reads && Idles && endsOnMemory(L) ? Spin::Bare : Spin::None;
}

/// The blocks that test whether to go on spinning. Loop rotation puts a first test before the loop.
SmallVector<BasicBlock *> pollsOf(const Loop &L) {
  SmallVector<BasicBlock *> Polls;
  L.getExitingBlocks(Polls);
  BasicBlock *Guard = L.isRotatedForm() ? L.getLoopPredecessor() : nullptr;
  while (Guard && Guard->getSingleSuccessor())
    Guard = Guard->getSinglePredecessor();
  if (Guard)
    Polls.push_back(Guard);
  return Polls;
}

/// The variables that the loop reads for their values, and not for an address.
void collectFlags(const Loop &L, SmallVectorImpl<Flag> &Flags) {
  SmallSetVector<Instruction *, 8> Tested;
  for (BasicBlock *Block : L.blocks())
    Tested.insert(Block->getTerminator());
  for (size_t Next = 0; Next != Tested.size(); ++Next) {
    if (auto *Load = dyn_cast<LoadInst>(Tested[Next])) {
      Value *Object = getUnderlyingObject(Load->getPointerOperand());
      Flags.push_back({dyn_cast<GlobalVariable>(Object), Load->getType()});
      continue;
    }
    for (Value *Operand : Tested[Next]->operands())
      if (!L.isLoopInvariant(Operand))
        Tested.insert(cast<Instruction>(Operand));
  }
}

bool maySet(const Instruction &I, const Flag &Awaited) {
  if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I))
    return false;
  if (isa<StoreInst>(I) &&
      I.getOperand(0)->getType()->isFPOrFPVectorTy() != Awaited.Polled->isFPOrFPVectorTy())
    return false;
  const Value *Object = getUnderlyingObject(I.getOperand(isa<StoreInst>(I)));
  if (isa<AllocaInst>(Object) && !PointerMayBeCaptured(Object, true, true))
    return false;
  return !Awaited.Object || Object == Awaited.Object || !isIdentifiedObject(Object) ||
         isa<Argument>(Object);
}

} // namespace

void releaseFlags(Function &Clone, ArrayRef<Flag> Flags) {
  for (Instruction &I : instructions(Clone))
    if (any_of(Flags, [&](const Flag &Awaited) { return maySet(I, Awaited); })) {
      IRBuilder<> B(&I);
      EBB_EMIT(B, __ebb_omp_fence, ConstantPointerNull::get(B.getPtrTy()))->setDoesNotThrow();
    }
}

bool markSpins(Function &Clone, SmallVectorImpl<Flag> &Found) {
  Module &M = *Clone.getParent();
  if (!M.getFunction("__kmpc_fork_call") && !M.getFunction("__kmpc_fork_call_if") &&
      !M.getFunction("pthread_create"))
    return false;
  DominatorTree Dominators(Clone);
  LoopInfo Loops(Dominators);
  bool Changed = false;
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    Spin Kind = L->isInnermost() ? classify(*L) : Spin::None;
    if (Kind == Spin::None)
      continue;
    if (Kind == Spin::Flushing)
      collectFlags(*L, Found);
    // The call takes a pointer, so a marked loop is a spin no longer.
    for (BasicBlock *Poll : pollsOf(*L)) {
      IRBuilder<> B(Poll->getTerminator());
      EBB_EMIT(B, __ebb_omp_note_poll, B.CreateGlobalString(describePlace(*Poll->getTerminator())),
               B.getInt32(Kind == Spin::Flushing));
      Changed = true;
    }
  }
  return Changed;
}

} // namespace ebb::omp
