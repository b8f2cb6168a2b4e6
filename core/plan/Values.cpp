//===- Values.cpp - Tape, reload or recompute -----------------------------===//
//
// The values to be recorded, and all that they could be recomputed from, form a graph. Its sources
// are the values that only the tape can supply. The plan tapes a minimum cut, where a value costs
// its size times an estimate of how often it is computed. The copy of a group's access range is one
// more source, from which all the group's loads follow. What lies beyond the cut is recomputed, at
// a small cost.
//
//===----------------------------------------------------------------------===//

#include "core/analysis/Activity.h"
#include "core/analysis/ReverseWork.h"
#include "core/plan/MinCut.h"
#include "core/plan/Steps.h"
#include "core/rules/Linearization.h"
#include "core/rules/Math.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace ebb {

bool isRecomputable(const Instruction &I, bool Inexact) {
  // A real that rounds differently is harmless. A branch or an index that it decides is not.
  bool Decides = !I.getType()->isFPOrFPVectorTy() && I.getNumOperands() &&
                 I.getOperand(0)->getType()->isFPOrFPVectorTy();
  if (Decides && Inexact)
    return false;
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return isMathCall(*Call)
               ? isCheapMathCall(*Call)
               : isa<MinMaxIntrinsic>(Call) || Call->getIntrinsicID() == Intrinsic::abs;
  return isa<BinaryOperator, UnaryOperator, CastInst, GetElementPtrInst, CmpInst, SelectInst,
             FreezeInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst, ExtractValueInst,
             InsertValueInst>(I);
}

namespace {

class ValuePlanner {
public:
  explicit ValuePlanner(const Planning &In)
      : In(In), ThePlan(In.ThePlan), Active(In.Context.Active), SE(In.Evolution) {}

  void run() {
    for (const auto &[Block, Way] : ThePlan.Routes) {
      need(Way.Selector);
      for (Instruction &I : *Block)
        if (In.Context.Work.includes(I))
          collectNeeds(I);
    }
    for (const auto &[L, Counted] : ThePlan.LoopPlans) {
      need(Counted.Last);
      need(Counted.InOrderIf);
      for (const AccessGroup *Group : make_first_range(Counted.Buffers)) {
        need(Group->Begin);
        need(Group->End);
      }
    }
    if (In.Context.P.options().Analyses)
      chooseCut();
    else
      ThePlan.Taped = ThePlan.ToBeRecorded;
  }

private:
  void need(Value *V) {
    if (V && !isa<Constant>(V))
      ThePlan.ToBeRecorded.insert(V);
  }

  /// A local object's slot has an address of its own, so only the indices into it matter.
  void needAddress(Value *Pointer) {
    if (!ThePlan.Locals.objectOf(Pointer))
      return need(Pointer);
    for (; isa<GetElementPtrInst>(Pointer); Pointer = cast<User>(Pointer)->getOperand(0))
      for (Value *Index : cast<GetElementPtrInst>(Pointer)->indices())
        need(Index);
  }

  void collectNeeds(Instruction &I) {
    for (const Term &T : In.Context.Terms.termsOf(I))
      if (Active.through(T, I))
        for (Value *Operand : {T.Operand, T.Inner}) {
          need(Operand);
          need(In.Context.Curvature.lookup(Operand));
        }
    need(In.Context.Terms.roundingOf(I));
    if (Value *Pointer = getLoadStorePointerOperand(&I)) {
      needAddress(Pointer);
    } else if (isa<AtomicRMWInst>(I)) {
      need(I.getOperand(0));
    } else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I)) {
      needAddress(Bulk->getRawDest());
      need(Bulk->getLength());
      if (auto *Copy = dyn_cast<MemTransferInst>(Bulk))
        need(Copy->getRawSource());
    } else if (In.Context.Work.leavesRecord(I)) {
      ThePlan.Calls.push_back(&I);
    } else if (isa<CallBase>(I) && isStackClear(cast<CallBase>(I))) {
      need(I.getOperand(0));
      need(I.getOperand(1));
    }
  }

  /// Notes how a load can be done again, if it can.
  bool offerReload(LoadInst &Load) {
    const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
    const AccessGroup *Group = ThePlan.Versions.groupOf(&Load);
    if (Load.isSimple() && Global && Global->isConstant())
      return ThePlan.Reloads.insert({&Load, nullptr}), true;
    if (!Group || !Group->Copy)
      return false;
    CopiedGroups[Group->Copy] = Group;
    return ThePlan.Reloads.insert({&Load, Group->Copy}), true;
  }

  bool canRedo(Value *V) {
    if (ThePlan.isCounter(V) || ThePlan.ClosedForms.count(V))
      return true;
    if (auto *Load = dyn_cast<LoadInst>(V))
      return offerReload(*Load);
    // This very plan decides whether a density test stays.
    if (any_of(ThePlan.Versions.groups(), [&](const AccessGroup &G) {
          return G.IsDense && is_contained(G.IsDense->users(), V);
        }))
      return false;
    return isa<Instruction>(V) && isRecomputable(*cast<Instruction>(V), ThePlan.Inexact);
  }

  double tripsOf(const Loop *L) const {
    constexpr unsigned Many = 64;
    unsigned Most = SE.getSmallConstantMaxTripCount(L);
    return Most ? std::min(Most, Many) : Many;
  }

  double frequencyOf(const Loop *Scope) const {
    return Scope ? tripsOf(Scope) * frequencyOf(Scope->getParentLoop()) : 1;
  }

  /// The bytes by which one load makes its group's access range grow in a run of its loop.
  double growthBy(LoadInst &Load, const Loop *TheLoop) const {
    const SCEV *Address = SE.getSCEV(Load.getPointerOperand());
    double Bytes = Load.getDataLayout().getTypeStoreSize(Load.getType());
    for (const Loop *L = ThePlan.scopeOf(&Load); L != TheLoop->getParentLoop();
         L = L->getParentLoop()) {
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address);
      if (Steps && Steps->getLoop() == L) {
        Address = Steps->getStart();
        if (const auto *Step = dyn_cast<SCEVConstant>(Steps->getOperand(1));
            Step && L->isInnermost())
          Bytes = std::max(Bytes, Step->getAPInt().abs().roundToDouble());
      } else if (SE.isLoopInvariant(Address, L) || tripsOf(L) < 32) {
        continue;
      }
      Bytes *= tripsOf(L);
    }
    return Bytes;
  }

  /// A copy is made only when the range has changed, so it wins a tie.
  double costOfCopy(const AccessGroup &Group) const {
    constexpr double Discount = 0.75, Overhead = 64;
    double Bytes = 0;
    for (Instruction *Load : Group.Accesses)
      Bytes =
          std::max(Bytes, growthBy(*cast<LoadInst>(Load), ThePlan.Loops.getLoopFor(Group.Header)));
    return (Discount * Bytes + Overhead) * frequencyOf(ThePlan.scopeOf(Group.Copy));
  }

  double costOf(Value *V) const {
    if (const AccessGroup *Group = CopiedGroups.lookup(V))
      return costOfCopy(*Group);
    return ThePlan.Primal.Body->getDataLayout().getTypeStoreSize(V->getType()).getFixedValue() *
           frequencyOf(ThePlan.scopeOf(V));
  }

  /// In the bytes that pass to the tape and back in the same time. Index arithmetic mostly folds
  /// into addresses. Iterations that depend on each other will not share vector instructions.
  double costOfRedoing(Value *V) const {
    constexpr double InVectors = 0.1, Alone = 0.4, Awaited = 16;
    const Loop *Scope = ThePlan.scopeOf(V);
    if (!planeOf(V->getType()))
      return 0;
    // An objective's own frame stays in the cache, and a small request waits for each long latency.
    if (!Scope)
      return ThePlan.Primal.Objective && isDivisionOrRoot(*cast<Instruction>(V)) ? Awaited : 0;
    return (ThePlan.LoopPlans.lookup(Scope).InOrder ? InVectors : Alone) * frequencyOf(Scope);
  }

  void chooseCut() {
    NodeCut Graph;
    SmallVector<Value *> Values;
    DenseMap<Value *, unsigned> Nodes;
    auto NodeOf = [&](Value *V) {
      if (Nodes.try_emplace(V, Values.size()).second) {
        Graph.addNode(costOf(V));
        Values.push_back(V);
      }
      return Nodes[V];
    };
    for (Value *V : ThePlan.ToBeRecorded)
      Graph.markSink(NodeOf(V));
    for (unsigned Node = 0; Node != Values.size(); ++Node) {
      if (!canRedo(Values[Node])) {
        Graph.markSource(Node);
        continue;
      }
      Graph.chargeBeyondCut(Node, costOfRedoing(Values[Node]));
      for (Value *Ingredient : ThePlan.ingredientsOf(Values[Node]))
        Graph.addEdge(NodeOf(Ingredient), Node);
    }
    for (unsigned Node : Graph.solve())
      ThePlan.Taped.insert(Values[Node]);
    dropUnused();
  }

  void dropUnused() {
    SetVector<Value *> Used = ThePlan.ToBeRecorded;
    for (size_t Next = 0; Next != Used.size(); ++Next)
      if (!ThePlan.Taped.contains(Used[Next]))
        for (Value *Ingredient : ThePlan.ingredientsOf(Used[Next]))
          Used.insert(Ingredient);
    ThePlan.Taped.remove_if([&](Value *V) { return !Used.contains(V); });
    ThePlan.Reloads.remove_if([&](const auto &Reload) {
      auto *Load = const_cast<Value *>(Reload.first);
      return !Used.contains(Load) || ThePlan.Taped.contains(Load);
    });
  }

  const Planning &In;
  Plan &ThePlan;
  const Activity &Active;
  ScalarEvolution &SE;
  DenseMap<const Value *, const AccessGroup *> CopiedGroups;
};

} // namespace

void planValues(const Planning &In) { ValuePlanner(In).run(); }

} // namespace ebb
