//===- Guards.cpp - A long way that is safe to take -----------------------===//

#include "core/shortcuts/Guards.h"

#include "core/shortcuts/Proof.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Optimizer.h"
#include "core/support/Runtime.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace ebb {
namespace {

struct Test {
  Value *Fails;
  Instruction *Before;
};

/// Emits the tests of addresses and divisors, and leaves the control flow as it is.
class Prober {
public:
  Prober(Function &F, Optimizer &Opt)
      : Loops(Opt.get<LoopAnalysis>(F)), Dominators(Opt.get<DominatorTreeAnalysis>(F)),
        Evolution(Opt.get<ScalarEvolutionAnalysis>(F)), Expander(makeExpander(Evolution, "")) {}

  void probe(Instruction &I) {
    if (I.isIntDivRem() && !isSafeToSpeculativelyExecute(&I)) {
      IRBuilder<> B(&I);
      Tests.push_back({B.CreateIsNull(I.getOperand(1)), &I});
    } else if (isa<LoadInst, StoreInst>(I)) {
      Value *Address = getLoadStorePointerOperand(&I);
      Type *T = getLoadStoreType(&I);
      if (!isDereferenceablePointer(Address, T, I.getDataLayout()) || writesOutside(I))
        probe(I, Address, IRBuilder<>(&I).getInt64(I.getDataLayout().getTypeStoreSize(T)),
              isa<StoreInst>(I));
    } else if (auto *Fill = dyn_cast<MemIntrinsic>(&I)) {
      probe(I, Fill->getRawDest(), Fill->getLength(), /*Writes=*/true);
      if (auto *Copy = dyn_cast<MemTransferInst>(Fill))
        probe(I, Copy->getRawSource(), Fill->getLength(), /*Writes=*/false);
    }
  }

  SmallVector<Test> Tests;

private:
  /// A loop that steps through an array has one test, before it, and so can be versioned.
  void probe(Instruction &Access, Value *Address, Value *Bytes, bool Writes) {
    Instruction *At = &Access;
    Value *Last = Address;
    if (auto [First, Final] = sweepOf(Access, Address); First && isa<Constant>(Bytes)) {
      At = Loops.getLoopFor(Access.getParent())->getLoopPreheader()->getTerminator();
      Address = Expander.expandCodeFor(First, Address->getType(), At);
      Last = Expander.expandCodeFor(Final, Address->getType(), At);
    }
    IRBuilder<> B(At);
    Value *Valid =
        emitRuntimeCall(B, RuntimeFunction::accessible_,
                        {Address, Last, B.CreateZExt(Bytes, B.getInt64Ty()), B.getInt32(Writes)});
    Tests.push_back({B.CreateIsNull(Valid), At});
  }

  /// The first and the last address of an access that each iteration of its loop makes.
  std::pair<const SCEV *, const SCEV *> sweepOf(Instruction &Access, Value *Address) {
    Loop *L = Loops.getLoopFor(Access.getParent());
    if (!L || !L->getLoopPreheader() || L->getExitingBlock() != L->getLoopLatch() ||
        !Dominators.dominates(Access.getParent(), L->getLoopLatch()))
      return {};
    const SCEV *First = Evolution.getSCEV(Address), *Final = First;
    const SCEV *Turns = Evolution.getBackedgeTakenCount(L);
    if (const auto *Steps = dyn_cast<SCEVAddRecExpr>(First);
        Steps && Steps->getLoop() == L && Steps->isAffine() && !isa<SCEVCouldNotCompute>(Turns)) {
      First = Steps->getStart();
      Final = Steps->evaluateAtIteration(Turns, Evolution);
    }
    Instruction *Before = L->getLoopPreheader()->getTerminator();
    if (all_of(ArrayRef{First, Final}, [&](const SCEV *End) {
          return Evolution.isLoopInvariant(End, L) && Expander.isSafeToExpandAt(End, Before);
        }))
      return {First, Final};
    return {};
  }

  LoopInfo &Loops;
  DominatorTree &Dominators;
  ScalarEvolution &Evolution;
  SCEVExpander Expander;
};

SmallVector<Test> emitTests(Function &F, Optimizer &Opt) {
  Prober Emitter(F, Opt);
  for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
    Emitter.probe(*I);
  return Emitter.Tests;
}

/// Where the proof has taken an operation to give zero, it must not give a NaN.
void strengthenZero(Instruction &I) {
  bool Fused = isMultiplyAdd(I), Product = Fused || I.getOpcode() == Instruction::FMul;
  if (!Product && I.getOpcode() != Instruction::FDiv && I.getOpcode() != Instruction::FSub)
    return;
  SmallVector<Use *> Uses(make_pointer_range(I.uses()));
  IRBuilder<> B(I.getNextNode());
  Value *X = I.getOperand(0), *Y = I.getOperand(1), *Zero = ConstantFP::getZero(I.getType());
  Value *Vanishes = B.CreateFCmpOEQ(X, I.getOpcode() == Instruction::FSub ? Y : Zero);
  if (Product)
    Vanishes = B.CreateOr(Vanishes, B.CreateFCmpOEQ(Y, Zero));
  // The sum makes +0 of a -0, which the short way would not have stored.
  Value *Usual = Fused || I.getOpcode() == Instruction::FSub ? &I : B.CreateFAdd(&I, Zero);
  Value *Strong = B.CreateSelect(B.CreateAnd(B.CreateFCmpUNO(&I, &I), Vanishes),
                                 Fused ? I.getOperand(2) : Zero, Usual);
  for (Use *U : Uses)
    U->set(Strong);
}

bool mayGiveUpAfterWriting(Function &F) {
  df_iterator_default_set<BasicBlock *> Seen;
  for (BasicBlock &Block : F)
    if (any_of(Block, writesOutside))
      for (BasicBlock *Later : depth_first_ext(&Block, Seen))
        if (isa<UnreachableInst>(Later->getTerminator()))
          return true;
  return false;
}

} // namespace

bool guardLongWay(Function &Way, bool ChangesMemory, Optimizer &Opt) {
  // What the program promised about its data need not hold for data that it never meant to use.
  for (Instruction &I : instructions(Way))
    if (isa<LoadInst>(I))
      I.dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
  Opt.canonicalizeLoops(Way);
  for (auto [Fails, Before] : emitTests(Way, Opt))
    SplitBlockAndInsertIfThen(Fails, Before, /*Unreachable=*/true);
  if (ChangesMemory && mayGiveUpAfterWriting(Way))
    return false;
  for (Instruction *I : to_vector(make_pointer_range(instructions(Way))))
    if (isa<UnreachableInst>(I))
      ReplaceInstWithInst(
          I, ReturnInst::Create(Way.getContext(), Constant::getNullValue(Way.getReturnType())));
    else
      strengthenZero(*I);
  return true;
}

} // namespace ebb
