//===- Threads.cpp - What other threads mean to a replay ------------------===//
//
// A fixed point in a parallel region is replayed at its end. The whole team must do that if the
// loop holds a barrier. Otherwise one thread does it while the others go on, which is only sound if
// it has not met them in the loop. And in any replay, atomic sums may round differently.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"
#include "core/CallHandler.h"
#include "runtime/replay/checksum.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

using abi::LoopKind;

constexpr StringLiteral Barriers[] = {"__kmpc_barrier", "__kmpc_cancel_barrier"};

bool mentions(StringRef Name, StringRef Words) {
  return any_of(split(Words, ' '), [&](StringRef Word) { return Name.contains(Word); });
}

/// The body of a nested region is a callback, and so its barriers do not count.
class BarrierFinder {
public:
  explicit BarrierFinder(Module &M) : M(M) {}

  template <class Blocks>
  LoopKind kindOf(const Blocks &All, function_ref<bool(const BasicBlock &)> AlwaysRuns) {
    LoopKind Kind = LoopKind::FixedPoint;
    for (const BasicBlock *Block : All)
      for (const Instruction &I : *Block)
        if (const auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
          LoopKind Own = kindOf(*Call);
          if (Own == LoopKind::FixedPointWithBarrier && !AlwaysRuns(*Block))
            Own = LoopKind::FixedPointPerhapsWithBarrier;
          Kind = std::max(Kind, Own);
        }
    return Kind;
  }

private:
  LoopKind kindOf(const CallBase &Call) {
    auto Perhaps = [&](Function &F) {
      return std::min(kindOf(&F), LoopKind::FixedPointPerhapsWithBarrier);
    };
    if (calleeName(Call) == RunLoop)
      return Perhaps(*cast<Function>(Call.getArgOperand(0)));
    if (Function *Callee = Call.getCalledFunction())
      return kindOf(Callee);
    LoopKind Kind = LoopKind::FixedPoint;
    for (Function &F : M)
      if (F.getFunctionType() == Call.getFunctionType() && F.hasAddressTaken())
        Kind = std::max(Kind, Perhaps(F));
    return Kind;
  }

  LoopKind kindOf(Function *F) {
    if (is_contained(Barriers, F->getName()))
      return LoopKind::FixedPointWithBarrier;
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

  Module &M;
  DenseMap<Function *, LoopKind> Known;
};

bool synchronizes(const Instruction &I) {
  StringRef Name = calleeName(I);
  if (Name.starts_with("__ebb_pthread_") || Name.starts_with("__ebb_sem_"))
    return true;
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

void emitNote(Instruction &Before, FunctionCallee Note) {
  IRBuilder<> B(&Before);
  CallInst *Call = emitEffect(B, Note, {});
  Call->setOnlyAccessesInaccessibleMemory();
  Call->addFnAttr(Attribute::WillReturn);
}

} // namespace

LoopKind classifyFixedPoint(const Loop &L, const DominatorTree &Dominators) {
  Module &M = *L.getHeader()->getModule();
  if (none_of(Barriers, [&](StringRef Name) { return M.getFunction(Name); }))
    return LoopKind::FixedPoint;
  return BarrierFinder(M).kindOf(L.blocks(), [&](const BasicBlock &Block) {
    return Dominators.dominates(&Block, L.getLoopLatch());
  });
}

void announceSynchronization(Function &F) {
  for (Instruction &I : instructions(F))
    if (synchronizes(I))
      emitNote(I, EBB_DECLARE(*F.getParent(), __ebb_will_synchronize));
}

void announceUnorderedSums(Function &F) {
  if (any_of(instructions(F), addsInAnyOrder))
    emitNote(*F.front().getFirstNonPHIOrDbgOrAlloca(),
             EBB_DECLARE(*F.getParent(), __ebb_note_unordered_sums));
}

} // namespace ebb::checkpoint
