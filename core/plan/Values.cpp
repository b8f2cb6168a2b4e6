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

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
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
      : In(In), ThePlan(In.ThePlan), Active(In.Context.Active) {}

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
    if (!In.Context.P.options().Analyses) {
      ThePlan.Taped = ThePlan.ToBeRecorded;
      return;
    }
    chooseCut(ThePlan.ToBeRecorded.getArrayRef());
    useSharedCopies();
    size_t Known = ThePlan.ToBeRecorded.size();
    for (Value *Input : planReplays(In))
      needAddress(Input);
    chooseCut(ThePlan.ToBeRecorded.getArrayRef().drop_front(Known));
    packFlags();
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
    std::optional<Value *> Copy = findCopyFor(In, Load);
    if (Copy)
      ThePlan.Reloads.insert({&Load, *Copy});
    return Copy.has_value();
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
    return (ThePlan.LoopPlans.lookup(Scope).Independent ? InVectors : Alone) *
           frequencyOf(In, Scope);
  }

  /// What is taped already costs nothing.
  void chooseCut(ArrayRef<Value *> Sinks) {
    NodeCut Graph;
    SmallVector<Value *> Values;
    DenseMap<Value *, unsigned> Nodes;
    auto NodeOf = [&](Value *V) {
      if (Nodes.try_emplace(V, Values.size()).second) {
        Graph.addNode(ThePlan.Taped.contains(V) ? 0 : costOfTaping(In, V));
        Values.push_back(V);
      }
      return Nodes[V];
    };
    for (Value *V : Sinks)
      Graph.markSink(NodeOf(V));
    for (unsigned Node = 0; Node != Values.size(); ++Node) {
      if (ThePlan.Taped.contains(Values[Node]) || !canRedo(Values[Node])) {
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

  /// A copy that the runtime will find on the tape is nearly free, and may make for a better cut.
  void useSharedCopies() {
    SmallVector<Value *> Free;
    for (const AccessGroup &Group : ThePlan.Versions.groups())
      if (Group.Copy && !ThePlan.Taped.contains(Group.Copy) && sharesTapedCopy(In, Group))
        Free.push_back(Group.Copy);
    if (Free.empty())
      return;
    ThePlan.Taped.remove_if([&](Value *V) { return !ThePlan.loadCopiedBy(V); });
    ThePlan.Taped.insert(Free.begin(), Free.end());
    chooseCut(ThePlan.ToBeRecorded.getArrayRef());
  }

  /// The conditions that a loop tapes in each iteration share bytes, and so do those of one block.
  void packFlags() {
    MapVector<BasicBlock *, SmallVector<Value *>> ByBlock;
    for (Value *V : ThePlan.Taped) {
      const Loop *L = ThePlan.scopeOf(V);
      if (!V->getType()->isIntegerTy(1) || !L || ThePlan.replayOf(L) ||
          cast<Instruction>(V)->isTerminator())
        continue;
      BasicBlock *Block = cast<Instruction>(V)->getParent(), *Latch = L->getLoopLatch();
      bool Always = L->getExitingBlock() == Latch && In.Dominators.dominates(Block, Latch);
      ByBlock[Always ? Latch : Block].push_back(V);
    }
    for (auto &[Block, Flags] : ByBlock)
      for (ArrayRef<Value *> Left = Flags; Left.size() > 1 && isa<BranchInst>(Block->back());) {
        ArrayRef<Value *> Eight = Left.take_front(8);
        Left = Left.drop_front(Eight.size());
        IRBuilder<> B(Block->getTerminator());
        Value *Byte = B.getInt8(0);
        for (auto [Bit, Flag] : enumerate(Eight))
          Byte =
              B.CreateOr(B.CreateShl(B.CreateZExt(B.CreateFreeze(Flag), B.getInt8Ty()), Bit), Byte);
        for (auto [Bit, Flag] : enumerate(Eight)) {
          ThePlan.ClosedForms[Flag] = B.CreateIsNotNull(B.CreateAnd(Byte, 1U << Bit));
          ThePlan.Taped.remove(Flag);
        }
        ThePlan.Taped.insert(Byte);
      }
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
};

} // namespace

void planValues(const Planning &In) { ValuePlanner(In).run(); }

} // namespace ebb
