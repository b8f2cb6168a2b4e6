//===- Reductions.cpp - The reduction clause ------------------------------===//
//
// The compiler gives libomp a list of a thread's private copies and a function that combines two
// such lists. The answer picks a branch: to do nothing more, to combine the copies into the shared
// variables with plain code, or to do so with atomics. ebb's runtime always combines in a tree, and
// sends thread 0 down the plain branch. So the compiler's own code is differentiated, whatever the
// operator.
//
//===----------------------------------------------------------------------===//

#include "omp/pass/Rewrites.h"

#include "core/program/Calls.h"
#include "omp/runtime/interface.h"

using namespace llvm;

namespace ebb::omp {
namespace {

/// The operands of __kmpc_reduce(loc, thread, count, size, list, combiner, lock).
enum ReduceOperand { Location, Thread, List = 4, Combiner };

bool holdsOnlyNumbers(const Type *T) {
  return !T->isPointerTy() && all_of(T->subtypes(), holdsOnlyNumbers);
}

/// The private copy that this instruction puts in the list, if it may be moved and is small.
AllocaInst *listedVariable(Instruction &I, const Value *TheList) {
  constexpr uint64_t MostBytes = 128;
  auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || Store->getPointerOperand()->stripInBoundsConstantOffsets() != TheList)
    return nullptr;
  auto *Variable = dyn_cast<AllocaInst>(Store->getValueOperand());
  return Variable && Variable->isStaticAlloca() && !Variable->isArrayAllocation() &&
                 holdsOnlyNumbers(Variable->getAllocatedType()) &&
                 *Variable->getAllocationSize(I.getDataLayout()) <= MostBytes
             ? Variable
             : nullptr;
}

/// Lists stand-ins for small variables, which can then live in registers while the loop runs.
void lendStandIns(CallInst &Reduce) {
  IRBuilder<> Before(&Reduce), After(Reduce.getNextNode());
  for (Instruction &I : make_range(Reduce.getParent()->begin(), Reduce.getIterator())) {
    AllocaInst *Variable = listedVariable(I, Reduce.getArgOperand(0));
    if (!Variable)
      continue;
    Type *T = Variable->getAllocatedType();
    Instruction *StandIn = Variable->clone();
    StandIn->insertBefore(Variable);
    I.setOperand(0, StandIn);
    Before.CreateLifetimeStart(StandIn);
    Before.CreateStore(Before.CreateLoad(T, Variable), StandIn);
    After.CreateStore(After.CreateLoad(T, StandIn), Variable);
    After.CreateLifetimeEnd(StandIn);
  }
}

} // namespace

bool rewriteReduction(CallInst &Call) {
  Module &M = *Call.getModule();
  IRBuilder<> B(&Call);
  StringRef Name = calleeName(Call);
  bool Waits = !Name.consume_back("_nowait");
  if (Name == "__kmpc_reduce") {
    CallInst *Reduce = EBB_EMIT(B, __ebb_omp_reduce, Call.getArgOperand(List),
                                Call.getArgOperand(Combiner), B.getInt32(Waits));
    // This shows the optimiser that the branch with atomics is dead.
    Call.replaceAllUsesWith(B.CreateAnd(Reduce, 1));
    lendStandIns(*Reduce);
  } else if (Name != "__kmpc_end_reduce") {
    return false;
  } else if (Waits) {
    FunctionCallee Barrier =
        M.getOrInsertFunction("__kmpc_barrier", B.getVoidTy(), B.getPtrTy(), B.getInt32Ty());
    B.CreateCall(Barrier, {Call.getArgOperand(Location), Call.getArgOperand(Thread)})
        ->setDoesNotThrow();
  }
  Call.eraseFromParent();
  return true;
}

} // namespace ebb::omp
