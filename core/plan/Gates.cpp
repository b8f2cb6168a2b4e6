//===- Gates.cpp - Recomputing what a branch has chosen -------------------===//
//
// A phi below a few small branches is a selection among values that could all be computed, as a
// limiter or the nearest periodic image is. So it gets a closed form, in which the branches'
// conditions are the *gates* of selects. Like any candidate, that costs nothing unless the reverse
// sweep uses it.
//
//===----------------------------------------------------------------------===//

#include "core/plan/Steps.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

/// Builds the forms of one block's phis, at its top.
class GateBuilder {
public:
  GateBuilder(const Planning &In, BasicBlock &Join)
      : In(In), Join(Join), B(&*Join.getFirstInsertionPt()),
        Fork(In.Dominators.getNode(&Join)->getIDom()->getBlock()) {}

  /// Whether the blocks since the fork are few, in the join's own loop, and end in plain branches.
  bool findRegion() {
    constexpr size_t MostBlocks = 12;
    for (SmallVector<BasicBlock *> Pending(predecessors(&Join)); !Pending.empty();) {
      BasicBlock *Block = Pending.pop_back_val();
      if (!Region.insert(Block).second)
        continue;
      if (Region.size() > MostBlocks || !isa<BranchInst>(Block->getTerminator()) ||
          In.ThePlan.Loops.getLoopFor(Block) != In.ThePlan.Loops.getLoopFor(&Join))
        return false;
      if (Block != Fork)
        append_range(Pending, predecessors(Block));
    }
    return true;
  }

  /// Null if an arm or a condition cannot be computed on every way.
  Value *formOf(PHINode &Phi) {
    Chosen.clear();
    return chosenFrom(Fork, Phi);
  }

private:
  /// The phi's value, given that control comes to the join by way of a block.
  Value *chosenFrom(BasicBlock *Block, PHINode &Phi) {
    if (auto Known = Chosen.find(Block); Known != Chosen.end())
      return Known->second;
    SmallVector<Value *, 2> Arms;
    for (BasicBlock *Next : successors(Block))
      if (Next == &Join)
        Arms.push_back(speculate(Phi.getIncomingValueForBlock(Block)));
      else if (Next != Fork && Region.contains(Next))
        Arms.push_back(chosenFrom(Next, Phi));
    if (is_contained(Arms, nullptr) || all_equal(Arms))
      return Chosen[Block] = is_contained(Arms, nullptr) ? nullptr : Arms.front();
    Value *Gate = speculate(cast<BranchInst>(Block->getTerminator())->getCondition());
    return Chosen[Block] = Gate ? B.CreateSelect(Gate, Arms[0], Arms[1]) : nullptr;
  }

  Value *speculate(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || I->getParent() == Fork || !Region.contains(I->getParent()))
      return V;
    if (auto Known = Copies.find(I); Known != Copies.end())
      return Known->second;
    if (Value *Form = In.ThePlan.ClosedForms.lookup(I))
      return Copies[I] = speculate(Form);
    if (!isRecomputable(*I, In.ThePlan.Inexact) || !isSafeToSpeculativelyExecute(I))
      return Copies[I] = nullptr;
    SmallVector<Value *> Operands;
    for (Value *Operand : I->operands())
      if (!Operands.emplace_back(speculate(Operand)))
        return Copies[I] = nullptr;
    Instruction *Copy = B.Insert(I->clone());
    Copy->dropUBImplyingAttrsAndMetadata();
    for (auto [Operand, Speculated] : zip(Copy->operands(), Operands))
      Operand = Speculated;
    return Copies[I] = Copy;
  }

  const Planning &In;
  BasicBlock &Join;
  IRBuilder<> B;
  BasicBlock *Fork;
  SmallPtrSet<BasicBlock *, 16> Region;
  DenseMap<BasicBlock *, Value *> Chosen;
  DenseMap<Instruction *, Value *> Copies;
};

/// Vector code runs both arms of a branch anyway. Once their arithmetic stands before the branch,
/// its taped values need no masked stores.
void emptyArms(const Planning &In, Loop &L) {
  LoopBlocksRPO Order(&L);
  Order.perform(&In.ThePlan.Loops);
  if (callsLibrary(L))
    return;
  BasicBlock *Always = nullptr;
  for (BasicBlock *Block : Order) {
    if (In.Dominators.dominates(Block, L.getLoopLatch())) {
      Always = Block;
      continue;
    }
    for (Instruction &I : make_early_inc_range(*Block))
      if (In.Dominators.dominates(Always, Block) && isRecomputable(I, In.ThePlan.Inexact) &&
          isSafeToSpeculativelyExecute(&I) && all_of(I.operands(), [&](const Value *V) {
            return In.Dominators.dominates(V, Always->getTerminator());
          })) {
        I.dropUBImplyingAttrsAndMetadata();
        I.moveBefore(Always->getTerminator());
      }
  }
}

} // namespace

void planGates(const Planning &In) {
  Plan &ThePlan = In.ThePlan;
  for (const auto &[L, Counted] : ThePlan.LoopPlans)
    if (Counted.Parallel && !Counted.ScalarPrimal)
      emptyArms(In, *ThePlan.Loops.getLoopFor(L->getHeader()));
  // Outside loops a phi is cheap to tape.
  for (BasicBlock *Block : ReversePostOrderTraversal(ThePlan.Primal.Body)) {
    if (!In.Context.P.options().Analyses || !ThePlan.Routes.contains(Block) ||
        !ThePlan.Loops.getLoopFor(Block) || ThePlan.Loops.isLoopHeader(Block) ||
        Block->phis().empty() || Block->isEHPad())
      continue;
    GateBuilder Builder(In, *Block);
    if (Builder.findRegion())
      for (PHINode &Phi : Block->phis())
        if (Value *Form = Builder.formOf(Phi))
          ThePlan.ClosedForms[&Phi] = Form;
  }
}

} // namespace ebb
