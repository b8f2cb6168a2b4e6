//===- Forcing.cpp - Iterations that overrule their tests -----------------===//
//
// A fixed point that has converged already leaves its loop at once, perhaps before the update. The
// runtime then needs whole iterations (runtime/replay/rehearsal.h), and sets a flag for them.
//
// It is not enough to overrule the branch that leaves. A `break` may first skip the rest of the
// body, pass through destructors, and only then leave by a flag. So each exit is traced back to the
// tests that decide it, and these are overruled for all their uses. Comparisons of counters are
// overruled at their branch alone, since the body may use them for other ends.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

/// Whether a value leads out of the loop.
using Leaves = function_ref<bool(ConstantInt *)>;

class Overruler {
public:
  Overruler(Loop &L, const LoopInfo &Info, Value *Forced) : L(L), Info(Info), Forced(Forced) {}

  void avoidEdge(BasicBlock *From, BasicBlock *To) {
    if (Info.getLoopFor(From) != &L || !Edges.insert({From, To}).second)
      return;
    if (From->getUniqueSuccessor() && From != L.getHeader()) {
      for (BasicBlock *Earlier : predecessors(From))
        avoidEdge(Earlier, From);
    } else if (auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
               Branch && Branch->isConditional()) {
      auto *Stays = ConstantInt::getBool(From->getContext(), Branch->getSuccessor(0) != To);
      avoidValue(Branch->getCondition(), [&](ConstantInt *C) { return C != Stays; });
      Uses.emplace_back(&Branch->getOperandUse(0), Stays);
    } else if (auto *Switch = dyn_cast<SwitchInst>(From->getTerminator())) {
      avoidValue(Switch->getCondition(), [&](ConstantInt *C) {
        return Switch->findCaseValue(C)->getCaseSuccessor() == To;
      });
    }
  }

  void emit() {
    for (auto [Test, Stays] : Tests) {
      auto *Select =
          SelectInst::Create(Forced, Stays, Test, "", *Test->getInsertionPointAfterDef());
      Test->replaceUsesWithIf(Select, [&](Use &U) { return U.getUser() != Select; });
    }
    for (auto [Condition, Stays] : Uses)
      Condition->set(SelectInst::Create(Forced, Stays, *Condition, "",
                                        cast<Instruction>(Condition->getUser())->getIterator()));
  }

private:
  void avoidValue(Value *V, Leaves Bad) {
    using namespace PatternMatch;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !I->getType()->isIntegerTy() || Info.getLoopFor(I->getParent()) != &L ||
        !Values.insert(I).second)
      return;
    Value *First, *Second;
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      avoidIncoming(*Phi, Bad);
    } else if (match(I, m_LogicalOp(m_Value(First), m_Value(Second)))) {
      avoidValue(First, Bad);
      avoidValue(Second, Bad);
    } else if (isa<ZExtInst, SExtInst, TruncInst>(I) ||
               ((isa<ICmpInst>(I) || I->isBitwiseLogicOp()) &&
                isa<ConstantInt>(I->getOperand(1)))) {
      avoidValue(I->getOperand(0), [&](ConstantInt *C) {
        ConstantInt *Result = resultFor(*I, C);
        return Result && Bad(Result);
      });
    } else if (isa<FCmpInst, CallInst>(I)) {
      auto *Type = cast<IntegerType>(I->getType());
      ConstantInt *Zero = ConstantInt::get(Type, 0), *One = ConstantInt::get(Type, 1);
      if (Bad(Zero) != Bad(One))
        Tests.emplace_back(I, Bad(Zero) ? One : Zero);
    }
  }

  void avoidIncoming(PHINode &Phi, Leaves Bad) {
    if (Phi.getParent() == L.getHeader())
      return;
    for (auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks()))
      if (auto *C = dyn_cast<ConstantInt>(Incoming); !C)
        avoidValue(Incoming, Bad);
      else if (Bad(C))
        avoidEdge(From, Phi.getParent());
  }

  static ConstantInt *resultFor(Instruction &I, ConstantInt *FirstOperand) {
    SmallVector<Constant *, 2> Operands = {FirstOperand};
    if (I.getNumOperands() == 2)
      Operands.push_back(cast<Constant>(I.getOperand(1)));
    return dyn_cast_or_null<ConstantInt>(ConstantFoldInstOperands(&I, Operands, I.getDataLayout()));
  }

  Loop &L;
  const LoopInfo &Info;
  Value *Forced;
  DenseSet<std::pair<BasicBlock *, BasicBlock *>> Edges;
  SmallPtrSet<Value *, 16> Values;
  /// What is to be overruled, everywhere or in one place, and the value that stays in the loop.
  SmallVector<std::pair<Instruction *, ConstantInt *>> Tests;
  SmallVector<std::pair<Use *, ConstantInt *>> Uses;
};

} // namespace

void overruleExits(Loop &L, const LoopInfo &Info, Value *Forced) {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  Overruler All(L, Info, Forced);
  for (auto [From, To] : Exits)
    if (!To->isEHPad() && !isa<UnreachableInst>(To->getTerminator()))
      All.avoidEdge(From, To);
  All.emit();
}

} // namespace ebb::checkpoint
