//===- ForwardSweep.cpp - The variants that run the primal ----------------===//

#include "core/AliasScopes.h"
#include "core/Diagnostics.h"
#include "core/Explain.h"
#include "core/Runtime.h"
#include "core/reverse/Sweeps.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {
namespace {

/// Points a variant's cloned calls at their targets. `Redirect` does so for a call of a model.
void bindCalls(
    const Model &M, const Program &P, ValueToValueMapTy &Clones,
    function_ref<CallBase &(CallBase &Old, CallBase &Clone, const Model &Callee)> Redirect) {
  for (Instruction &I : instructions(*M.Body)) {
    auto *Old = dyn_cast<CallBase>(&I);
    if (!Old)
      continue;
    auto *Clone = cast<CallBase>(Clones[Old]);
    if (const Model *Callee = P.modelCalledBy(*Old)) {
      Clone->replaceAllUsesWith(&Redirect(*Old, *Clone, *Callee));
      Clone->eraseFromParent();
    } else if (isStackClear(*Old)) {
      Clone->eraseFromParent();
    } else if (std::optional<CallRule> Rule = P.ruleFor(*Old)) {
      applyRule(*Clone, *Rule);
    }
  }
}

class ForwardSweepEmitter {
public:
  ForwardSweepEmitter(const Plan &ThePlan, const TapeLayout &Layout, const Program &P,
                      const VariantTable &Table)
      : ThePlan(ThePlan), Layout(Layout), P(P), Table(Table), F(*Table.at(&ThePlan.M).Forward),
        B(F.getContext()) {}

  void emit() {
    cloneBody(ThePlan.M, F, Clones);
    openFrame();
    for (const auto &[L, Counted] : ThePlan.LoopPlans)
      openLoop(*L, Counted);
    for (Value *V : ThePlan.Taped)
      tape(V);
    for (Instruction *Call : ThePlan.Calls)
      provideSlot(*cast<CallBase>(Call));
    bindCalls(ThePlan.M, P, Clones,
              [&](CallBase &Old, CallBase &Clone, const Model &Callee) -> CallBase & {
                // A callee that is reversed elsewhere still says where its frame is.
                Value *Slot = Slots.lookup(&Old);
                return callVariant(Clone, *Table.at(&Callee).Forward,
                                   Slot ? Slot : discardedSlot());
              });
  }

private:
  using Cursor = TapeLayout::Cursor;

  template <class T> T *cloneOf(T *Old) { return isa<Constant>(Old) ? Old : cast<T>(Clones[Old]); }

  void openFrame() {
    B.SetInsertPoint(&F.getEntryBlock().front());
    Opened[nullptr] = &*B.GetInsertPoint();
    if (!Layout.hasFrame(nullptr))
      return;
    Value *Frame = Layout.emitAllocation(B, nullptr, nullptr);
    markTapeAccess(*B.CreateStore(Frame, F.getArg(F.arg_size() - 1)));
    Cursors[nullptr] = {Frame};
  }

  /// Tells the runtime which loop to blame if the tape grows too large.
  void announce(const Loop &L) {
    B.SetInsertPoint(cloneOf(L.getLoopPreheader())->getTerminator());
    auto *Variable =
        cast<GlobalVariable>(F.getParent()->getOrInsertGlobal("__ebb_taped_loop", B.getPtrTy()));
    Variable->setThreadLocal(true);
    Value *Field = B.CreateThreadLocalAddress(Variable);
    LoadInst *Outer = B.CreateLoad(B.getPtrTy(), Field);
    markTapeAccess(*Outer);
    // The test of a loop keeps its line better than the loop's own metadata does.
    SmallVector<BasicBlock *> Tests;
    L.getExitingBlocks(Tests);
    Value *Place =
        B.CreateGlobalString(describePlace((Tests.empty() ? L.getHeader() : Tests.back())->back()));
    markTapeAccess(*B.CreateStore(B.CreateSelect(B.CreateIsNull(Outer), Place, Outer), Field));
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits) {
      B.SetInsertPoint(cloneOf(Exit)->getFirstInsertionPt());
      markTapeAccess(*B.CreateStore(Outer, Field));
    }
  }

  void openLoop(const Loop &L, const LoopPlan &Counted) {
    if (L.isOutermost() && Layout.hasFrame(&L) && L.hasDedicatedExits())
      announce(L);
    Cursor Outer = Cursors.lookup(L.getParentLoop()), &Own = Cursors[&L];
    Own.Iteration = cloneOf(Counted.Counter);
    BasicBlock *Header = cloneOf(L.getHeader());
    Opened[&L] = &*Header->getFirstInsertionPt();
    if (Counted.Last) {
      if (!Layout.hasFrame(&L))
        return;
      B.SetInsertPoint(cloneOf(L.getLoopPreheader())->getTerminator());
      Own.Last = cloneOf(Counted.Last);
      Own.Base = Layout.emitAllocation(B, &L, Own.Last);
      Layout.emitStore(B, {&L, TapeLayout::FramesOf}, Outer, Own.Base);
      return;
    }
    B.SetInsertPoint(Opened[&L]);
    Layout.emitStore(B, {&L, TapeLayout::LastOf}, Outer, Own.Iteration);
    if (!Layout.hasFrame(&L))
      return;
    PHINode *Previous = PHINode::Create(B.getPtrTy(), 2, "previous", Header->begin());
    Own.Base = Layout.emitAllocation(B, &L, nullptr);
    Previous->addIncoming(Constant::getNullValue(B.getPtrTy()), cloneOf(L.getLoopPreheader()));
    Previous->addIncoming(Own.Base, cloneOf(L.getLoopLatch()));
    Layout.emitStore(B, {&L, TapeLayout::LinkOf}, Own, Previous);
    Layout.emitStore(B, {&L, TapeLayout::FramesOf}, Outer, Own.Base);
  }

  void tape(Value *V) {
    const Loop *Scope = ThePlan.scopeOf(V);
    auto *I = dyn_cast<Instruction>(V);
    bool PrecedesFrame = !I || (isa<PHINode>(I) && Scope && I->getParent() == Scope->getHeader());
    B.SetInsertPoint(PrecedesFrame ? Opened[Scope] : placeAfter(*cloneOf(I)));
    Layout.emitStore(B, {V, TapeLayout::ValueOf}, Cursors[Scope], cloneOf(V));
    explainTaped(B, *V, P);
    for (const AccessGroup &Group : ThePlan.Fast.groups())
      if (Group.Copy == V)
        explainCopy(B, *Group.Accesses.front(), P);
  }

  void provideSlot(CallBase &Call) {
    B.SetInsertPoint(cloneOf(&Call));
    TapeLayout::Slot Record = {&Call, TapeLayout::RecordOf};
    Cursor At = Cursors[ThePlan.scopeOf(&Call)];
    Value *Slot = Slots[&Call] = Layout.emitAddress(B, Record, At);
    if (P.modelCalledBy(Call))
      return;
    Layout.emitStore(B, Record, At, Constant::getNullValue(B.getPtrTy()));
    markTapeAccess(*B.CreateStore(Slot, emitThreadField(B, offsetof(abi::ThreadState, slot))));
  }

  Value *discardedSlot() {
    if (!Discarded)
      Discarded = IRBuilder<>(&F.getEntryBlock().front()).CreateAlloca(B.getPtrTy());
    return Discarded;
  }

  const Plan &ThePlan;
  const TapeLayout &Layout;
  const Program &P;
  const VariantTable &Table;
  Function &F;
  IRBuilder<> B;
  ValueToValueMapTy Clones;
  DenseMap<const Loop *, Cursor> Cursors;
  /// For each scope, the first place at which its frame exists.
  DenseMap<const Loop *, Instruction *> Opened;
  DenseMap<const CallBase *, Value *> Slots;
  Value *Discarded = nullptr;
};

} // namespace

void emitUntaped(const Model &M, const Program &P, const VariantTable &Table) {
  ValueToValueMapTy Clones;
  cloneBody(M, *Table.at(&M).Untaped, Clones);
  bindCalls(M, P, Clones, [&](CallBase &, CallBase &Clone, const Model &Callee) -> CallBase & {
    return callVariant(Clone, *Table.at(&Callee).Untaped, {});
  });
  for (Instruction &I : make_early_inc_range(instructions(*Table.at(&M).Untaped)))
    if (isa<CallBase>(I) && runtimeCallee(cast<CallBase>(I)) == RuntimeFunction::keep_)
      withdrawCopy(I);
}

void emitForwardSweep(const Plan &ThePlan, const TapeLayout &Layout, const ReverseContext &Context,
                      const VariantTable &Table) {
  ForwardSweepEmitter(ThePlan, Layout, Context.P, Table).emit();
}

} // namespace ebb
