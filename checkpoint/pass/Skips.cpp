//===- Skips.cpp - Tests of convergence that do not leave the loop --------===//
//
// `if (r > tolerance) u -= ...` leaves a converged state alone, and with it the derivative of the
// first guess. So wherever such a test is about to skip its update, it asks the runtime, which may
// overrule it in iterations of its own (checkpoint/runtime/cycle.h).
//
// A limiter or a physical switch can look the same. The tests that are picked here are therefore
// only candidates: the runtime keeps them overruled only if that leaves the state where it was.
//
// A test that goes round the whole loop leaves no iteration to work with, and stops the program.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"
#include "core/normalize/Comparisons.h"
#include "core/support/LLVMVersions.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::checkpoint {
namespace {

/// A bound below this passes for a tolerance, even where the code does not show it to be one.
constexpr double LargestTolerance = 1e-3;

/// What a comparison of reals says when it has a given outcome: `Size` is at most `Bound`.
struct Smallness {
  Value *Size, *Bound;
};

std::optional<Smallness> smallnessIf(Value *Condition, bool Outcome) {
  auto *Test = dyn_cast<FCmpInst>(Condition);
  if (!Test || Test->getType()->isVectorTy())
    return std::nullopt;
  Value *Left = behindFence(Test->getOperand(0)), *Right = behindFence(Test->getOperand(1));
  switch (
      FCmpInst::getOrderedPredicate(Outcome ? Test->getPredicate() : Test->getInversePredicate())) {
  case FCmpInst::FCMP_OLT:
  case FCmpInst::FCMP_OLE:
    return Smallness{Left, Right};
  case FCmpInst::FCMP_OGT:
  case FCmpInst::FCMP_OGE:
    return Smallness{Right, Left};
  default:
    return std::nullopt;
  }
}

/// Shows a function each term of a condition that is made of `and` and `or`.
void forEachTerm(Use &Condition, function_ref<void(Use &)> Visit) {
  if (!match(Condition.get(), m_LogicalOp()))
    return Visit(Condition);
  for (Use &Term : cast<User>(Condition)->operands())
    if (!isa<Constant>(Term))
      forEachTerm(Term, Visit);
}

/// A condition that skips an update if it has this outcome.
struct Skip {
  Use *Condition;
  bool Outcome;
  /// Whether it is a test of convergence however large its bound.
  bool Evident;

  void emitQuestion(LoopAnalyses &Analyses) const {
    auto *Before = cast<Instruction>(Condition->getUser());
    BasicBlock *Head = Before->getParent();
    IRBuilder<> B(Before);
    Value *Asks = B.CreateICmpEQ(*Condition, B.getInt1(Outcome));
    if (std::optional<Smallness> Small = smallnessIf(*Condition, Outcome); Small && !Evident) {
      Type *Real = Small->Size->getType();
      Asks = B.CreateAnd({Asks, B.CreateFCmpOGE(Small->Size, ConstantFP::getZero(Real)),
                          B.CreateFCmpOLE(Small->Bound, ConstantFP::get(Real, LargestTolerance))});
    }
    DomTreeUpdater Updater(Analyses.Dominators, DomTreeUpdater::UpdateStrategy::Eager);
    B.SetInsertPoint(
        SplitBlockAndInsertIfThen(Asks, Before, false, nullptr, &Updater, &Analyses.Loops));
    CallInst *Question = EBB_EMIT(B, __ebb_overrules_skip);
    Question->setOnlyAccessesInaccessibleMemory();
    Question->addFnAttr(Attribute::WillReturn);
    Value *Answer = Outcome ? B.CreateIsNull(Question) : B.CreateIsNotNull(Question);
    B.SetInsertPoint(Before);
    PHINode *Decision = B.CreatePHI(B.getInt1Ty(), 2);
    Decision->addIncoming(*Condition, Head);
    Decision->addIncoming(Answer, Question->getParent());
    Condition->set(Decision);
  }
};

bool mayUpdateReals(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(I))
    return !Call->getCalledFunction() || !Call->getCalledFunction()->isDeclaration() ||
           Call->getCalledFunction()->getName() == "__kmpc_fork_call" ||
           Call->getCalledFunction()->getName().contains("axpy");
  return isa<MemTransferInst>(I) || match(&I, m_Intrinsic<Intrinsic::fmuladd>()) ||
         (isa<BinaryOperator>(I) && I.getType()->isFPOrFPVectorTy());
}

/// Whether an integer is set by a comparison of reals.
bool isVerdict(Value *V, const DominatorTree &Dominators, SmallPtrSetImpl<Value *> &Seen) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !I->getType()->isIntegerTy() || isa<LoadInst, CallBase>(I) || !Seen.insert(I).second)
    return false;
  if (isa<FCmpInst>(I))
    return true;
  if (isa<PHINode>(I) && any_of(I->operands(), IsaPred<ConstantInt>))
    if (Value * Choice; match(Dominators[I->getParent()]->getIDom()->getBlock()->getTerminator(),
                              m_Br(m_Value(Choice), m_BasicBlock(), m_BasicBlock())) &&
                        isa<FCmpInst>(Choice))
      return true;
  return any_of(I->operands(), [&](Value *Each) { return isVerdict(Each, Dominators, Seen); });
}

/// Finds the skips among the statements of a fixed point's own loop.
class SkipFinder {
public:
  SkipFinder(Loop &L, LoopAnalyses &Analyses) : L(L), Analyses(Analyses) {}

  SmallVector<Skip> find() {
    for (BasicBlock *Block : L.blocks())
      if (Analyses.Loops.getLoopFor(Block) == &L)
        for (Instruction &I : *Block)
          for (bool Outcome : {false, true}) {
            if (auto *Select = dyn_cast<SelectInst>(&I))
              consider(*Select, Outcome);
            else if (auto *Branch = dyn_cast<BranchInst>(&I); Branch && Branch->isConditional())
              consider(*Branch, Outcome);
          }
    return Skips;
  }

private:
  void consider(SelectInst &Select, bool Outcome) {
    auto *Kept = dyn_cast<PHINode>(Select.getOperand(Outcome ? 1 : 2));
    auto *Update = dyn_cast<Instruction>(Select.getOperand(Outcome ? 2 : 1));
    if (Kept && Kept->getParent() == L.getHeader() && Update && mayUpdateReals(*Update))
      add(Select.getOperandUse(0), Outcome,
          Kept->getIncomingValueForBlock(L.getLoopLatch()) == &Select);
  }

  void consider(BranchInst &Branch, bool Outcome) {
    if (L.isLoopExiting(Branch.getParent()))
      return;
    const Blocks Idle = restOfIteration(Branch.getSuccessor(!Outcome));
    const Blocks Busy = restOfIteration(Branch.getSuccessor(Outcome));
    if (updatesOutside(Busy, Idle) && !updatesOutside(Idle, Busy))
      add(Branch.getOperandUse(0), Outcome, !updatesOutside(Idle, {}));
  }

  /// `Last` tells whether the iteration does no more work after the skip.
  void add(Use &Condition, bool Outcome, bool Last) {
    forEachTerm(Condition, [&](Use &Term) {
      if (any_of(Skips, [&](const Skip &Known) { return Known.Condition == &Term; }))
        return;
      if (std::optional<Smallness> Small = smallnessIf(Term, Outcome)) {
        if (!L.isLoopInvariant(Small->Size))
          Skips.push_back({&Term, Outcome,
                           Last && isNeverNegative(Small->Size, L.getHeader()->getDataLayout())});
      } else if (Last && isCarriedVerdict(Term)) {
        Skips.push_back({&Term, Outcome, true});
      }
    });
  }

  bool isCarriedVerdict(Value *V) const {
    SmallPtrSet<Value *, 16> Seen;
    return isVerdict(V, Analyses.Dominators, Seen) &&
           any_of(L.getHeader()->phis(), [&](PHINode &Carried) { return Seen.contains(&Carried); });
  }

  using Blocks = SmallSetVector<BasicBlock *, 16>;

  Blocks restOfIteration(BasicBlock *From) const {
    Blocks Rest;
    Rest.insert(From);
    for (size_t Next = 0; Next != Rest.size(); ++Next)
      for (BasicBlock *Later : successors(Rest[Next]))
        if (L.contains(Later) && Later != L.getHeader())
          Rest.insert(Later);
    return Rest;
  }

  static bool updatesOutside(const Blocks &These, const Blocks &Others) {
    return any_of(These, [&](BasicBlock *Block) {
      return !Others.contains(Block) && any_of(*Block, mayUpdateReals);
    });
  }

  Loop &L;
  LoopAnalyses &Analyses;
  SmallVector<Skip> Skips;
};

/// Whether a value is a multiple of the residual.
bool vanishesWith(Value *V, Value *Residual, unsigned Depth = 0) {
  auto *I = dyn_cast<Instruction>(V);
  if (V == Residual || !I || Depth == MaxAnalysisRecursionDepth)
    return V == Residual;
  auto Vanishes = [&](unsigned Index) {
    return vanishesWith(I->getOperand(Index), Residual, Depth + 1);
  };
  if (I->getOpcode() == Instruction::FMul)
    return Vanishes(0) || Vanishes(1);
  return (isa<FPExtInst, FPTruncInst, UnaryOperator>(I) || I->getOpcode() == Instruction::FDiv) &&
         Vanishes(0);
}

/// Whether a value is another plus a multiple of the residual.
bool isCorrection(Value *V, Value *Residual) {
  if (auto *Store = dyn_cast<StoreInst>(V))
    V = Store->getValueOperand();
  Value *A, *B;
  return (match(V, m_FAdd(m_Value(A), m_Value(B))) || match(V, m_FSub(m_Value(A), m_Value(B))) ||
          match(V, m_Intrinsic<Intrinsic::fmuladd>(m_Value(A), m_Value(B)))) &&
         vanishesWith(A, Residual) != vanishesWith(B, Residual);
}

bool skipsCorrection(Instruction &I, bool Outcome, const LoopInfo &Loops) {
  std::optional<Smallness> Small = smallnessIf(I.getOperand(0), Outcome);
  Value *Residual = Small ? behindMagnitude(Small->Size) : nullptr;
  if (!Residual)
    return false;
  if (isa<SelectInst>(I))
    return isCorrection(I.getOperand(Outcome ? 2 : 1), Residual);
  const Loop *Around = Loops.getLoopFor(I.getParent());
  BasicBlock *Busy = I.getSuccessor(Outcome);
  return Busy->getSinglePredecessor() && Busy->getSingleSuccessor() &&
         !(Around && Around->isLoopExiting(I.getParent())) &&
         any_of(*Busy, [&](Instruction &Each) { return isCorrection(&Each, Residual); });
}

/// Whether a branch is that of `if (norm() < tolerance) return; update();` in a function of its
/// own. Both the norm and the update must take a loop or a call, which a guard on one number does
/// not.
bool skipsWholeUpdate(BranchInst &Branch, bool Outcome, LoopAnalyses &Analyses) {
  BasicBlock *Test = Branch.getParent();
  std::optional<Smallness> Small = smallnessIf(Branch.getCondition(), Outcome);
  if (!Small || isa<Constant>(Small->Size) || Analyses.Loops.getLoopFor(Test))
    return false;
  auto Sweeps = [&](BasicBlock *Block) {
    return any_of(*Block, [&](Instruction &I) {
      return mayUpdateReals(I) &&
             (Analyses.Loops.getLoopFor(Block) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I)));
    });
  };
  BasicBlock *Idle = Branch.getSuccessor(!Outcome), *Busy = Branch.getSuccessor(Outcome);
  auto Asks = [](BasicBlock *Block) {
    return any_of(*Block, [](Instruction &I) { return calleeName(I) == "__ebb_overrules_skip"; });
  };
  return none_of(depth_first(Test), Asks) && any_of(inverse_depth_first(Test), Sweeps) &&
         any_of(depth_first(Busy), Sweeps) && none_of(depth_first(Idle), Sweeps) &&
         !isAbnormalExit(*Idle);
}

bool isSameBound(Value *A, Value *B) {
  if (isa<LoadInst>(A) && isa<LoadInst>(B))
    return getLoadStorePointerOperand(A) == getLoadStorePointerOperand(B);
  if (match(A, m_FMul(m_Value(), m_Value())) && match(B, m_FMul(m_Value(), m_Value())))
    return all_of_zip(cast<User>(A)->operands(), cast<User>(B)->operands(), isSameBound);
  return A == B && !match(A, m_AnyZeroFP());
}

/// Whether the loop compares something with this bound.
bool testsAgainst(const Loop &L, const LoopInfo &Loops, Value *Bound) {
  return any_of(L.blocks(), [&](BasicBlock *Block) {
    return Loops.getLoopFor(Block) == &L && any_of(*Block, [&](Instruction &I) {
             return isa<FCmpInst>(I) && any_of(I.operands(), [&](Value *Each) {
                      return isSameBound(behindFence(Each), Bound);
                    });
           });
  });
}

/// The conditions that lead round the loop when something is within the loop's own tolerance. One
/// that ends a loop around it is that loop's test.
void findBypasses(const Loop &L, LoopAnalyses &Analyses, SmallVectorImpl<Skip> &Bypasses) {
  const Loop *Around = L.getParentLoop();
  for (auto *Node = Analyses.Dominators[L.getHeader()]->getIDom(); Node; Node = Node->getIDom()) {
    BasicBlock *Block = Node->getBlock();
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (!Branch || !Branch->isConditional() || Analyses.Loops.getLoopFor(Block) != Around ||
        (Around && Around->isLoopExiting(Block)))
      continue;
    for (bool Outcome : {false, true})
      if (Analyses.Dominators.dominates({Block, Branch->getSuccessor(Outcome)}, L.getHeader()) &&
          !isAbnormalExit(*Branch->getSuccessor(!Outcome)))
        if (std::optional<Smallness> Small = smallnessIf(Branch->getCondition(), Outcome);
            Small && !isa<Constant>(Small->Size) && testsAgainst(L, Analyses.Loops, Small->Bound))
          Bypasses.push_back({&Branch->getOperandUse(0), Outcome, true});
  }
}

} // namespace

void overruleSkips(Loop &L, LoopAnalyses &Analyses) {
  for (const Skip &Each : SkipFinder(L, Analyses).find())
    Each.emitQuestion(Analyses);
}

void overruleSkipsInCallee(Function &F) {
  if (none_of(instructions(F), IsaPred<FCmpInst>))
    return;
  LoopAnalyses Analyses(F);
  SmallVector<Skip> Skips;
  for (Instruction &I : instructions(F))
    if (auto *Branch = dyn_cast<BranchInst>(&I);
        Branch ? Branch->isConditional() : isa<SelectInst>(I))
      for (bool Outcome : {false, true})
        if (skipsCorrection(I, Outcome, Analyses.Loops) ||
            (Branch && !F.hasFnAttribute(StepAttribute) &&
             skipsWholeUpdate(*Branch, Outcome, Analyses)))
          Skips.push_back({&I.getOperandUse(0), Outcome, false});
  for (const Skip &Each : Skips)
    Each.emitQuestion(Analyses);
}

bool refuseBypasses(Function &F) {
  auto IsMarker = [](Instruction &I) { return calleeName(I) == "ebb_fixed_point"; };
  // A step has been seen already, as a part of its function.
  if (none_of(instructions(F), IsMarker) || F.hasFnAttribute(StepAttribute))
    return false;
  LoopAnalyses Analyses(F);
  SmallVector<Skip> Bypasses;
  for (Instruction &I : instructions(F))
    if (const Loop *L = Analyses.Loops.getLoopFor(I.getParent());
        L && IsMarker(I) && Analyses.Dominators.dominates(I.getParent(), L->getLoopLatch()))
      findBypasses(*L, Analyses, Bypasses);
  for (const Skip &Bypass : Bypasses) {
    IRBuilder<> B(cast<Instruction>(Bypass.Condition->getUser()));
    Value *Enters = B.CreateICmpNE(*Bypass.Condition, B.getInt1(Bypass.Outcome));
    EBB_EMIT(B, __ebb_check_iterations, B.CreateZExt(Enters, B.getInt64Ty()), B.getInt32(0));
  }
  return !Bypasses.empty();
}

} // namespace ebb::checkpoint
