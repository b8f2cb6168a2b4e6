//===- Threads.cpp - What other threads mean to a replay ------------------===//
//
// A fixed point in a parallel region is replayed at its end. The whole team must do that if the
// loop holds a barrier. Otherwise one thread does it while the others go on, which is only sound if
// it has not met them in the loop. And in any replay, atomic sums may round differently.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/Rewrites.h"
#include "core/CallHandler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

using abi::LoopKind;

bool mentions(StringRef Name, StringRef Words) {
  return any_of(split(Words, ' '), [&](StringRef Word) { return Name.contains(Word); });
}

/// The body of a nested region is a callback, and so its barriers do not count.
class BarrierFinder {
public:
  template <class Blocks>
  LoopKind kindOf(const Blocks &All, function_ref<bool(const BasicBlock &)> AlwaysRuns) {
    LoopKind Kind = LoopKind::FixedPoint;
    for (const BasicBlock *Block : All)
      for (const Instruction &I : *Block)
        if (const auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
          LoopKind Own = kindOf(Call->getCalledFunction());
          if (Own == LoopKind::FixedPointWithBarrier && !AlwaysRuns(*Block))
            Own = LoopKind::FixedPointPerhapsWithBarrier;
          Kind = std::max(Kind, Own);
        }
    return Kind;
  }

private:
  LoopKind kindOf(Function *F) {
    if (!F)
      return LoopKind::FixedPointPerhapsWithBarrier;
    if (F->getName() == "__kmpc_barrier" || F->getName() == "__kmpc_cancel_barrier")
      return LoopKind::FixedPointWithBarrier;
    // The steps of an inner marked loop are out of sight.
    if (F->getName() == routines::run_loop.Name)
      return LoopKind::FixedPointPerhapsWithBarrier;
    if (auto [Found, IsNew] = Known.try_emplace(F, LoopKind::FixedPoint);
        !IsNew || F->isDeclaration())
      return Found->second;
    DominatorTree Dominators(*F);
    LoopKind Kind = kindOf(make_pointer_range(*F), [&](const BasicBlock &Block) {
      return all_of(*F, [&](const BasicBlock &End) {
        return !isa<ReturnInst>(End.getTerminator()) || Dominators.dominates(&Block, &End);
      });
    });
    return Known[F] = Kind;
  }

  DenseMap<Function *, LoopKind> Known;
};

bool synchronizes(const Instruction &I) {
  StringRef Name = calleeName(I);
  if (Name.consume_front("__ebb_") &&
      (Name.starts_with("omp_") || Name.starts_with("kmpc_") || Name.starts_with("atomic_")))
    return mentions(Name, "atomic critical _lock task ordered fence flush");
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && isProgramAccess(I);
}

bool addsInAnyOrder(const Instruction &I) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->isFloatingPointOperation();
  StringRef Name = calleeName(I);
  return Name.contains_insensitive("mpi_") && mentions(Name, "ccumulate etch_and_op");
}

void emitNote(Instruction &Before, const Routine &Which) {
  IRBuilder<> B(&Before);
  CallInst *Call = emitCall(B, Which);
  Call->setOnlyAccessesInaccessibleMemory();
  Call->addFnAttr(Attribute::WillReturn);
}

} // namespace

LoopKind classifyFixedPoint(const Loop &L, const DominatorTree &Dominators) {
  return BarrierFinder().kindOf(L.blocks(), [&](const BasicBlock &Block) {
    return Dominators.dominates(&Block, L.getLoopLatch());
  });
}

void announceSynchronization(Function &F) {
  for (Instruction &I : instructions(F))
    if (synchronizes(I))
      emitNote(I, routines::will_synchronize);
}

void announceUnorderedSums(Function &F) {
  if (any_of(instructions(F), addsInAnyOrder))
    emitNote(*F.front().getFirstNonPHIOrDbgOrAlloca(), routines::note_unordered_sums);
}

} // namespace ebb::checkpoint
