//===- ForwardSweep.cpp - The variants that run the primal ----------------===//

#include "core/adjoint/Sweeps.h"
#include "core/normalize/ControlFlow.h"
#include "core/reports/Explain.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {
namespace {

/// Points a variant's copied calls at their targets. `Redirect` does so for a call of a clone.
void bindCalls(
    const Clone &C, const Program &P, ValueToValueMapTy &VMap,
    function_ref<CallBase &(CallBase &Old, CallBase &New, const Clone &Callee)> Redirect) {
  for (Instruction &I : instructions(*C.Body)) {
    auto *Old = dyn_cast<CallBase>(&I);
    if (!Old)
      continue;
    auto *New = cast<CallBase>(VMap[Old]);
    if (const Clone *Callee = P.cloneCalledBy(*Old)) {
      New->replaceAllUsesWith(&Redirect(*Old, *New, *Callee));
      New->eraseFromParent();
    } else if (isStackClear(*Old)) {
      New->eraseFromParent();
    } else if (std::optional<CallRule> Rule = P.ruleFor(*Old)) {
      applyRule(*New, *Rule);
    }
  }
}

class ForwardSweepEmitter {
public:
  ForwardSweepEmitter(const Plan &ThePlan, const TapeLayout &Layout, const Program &P,
                      const VariantTable &Table)
      : ThePlan(ThePlan), Layout(Layout), P(P), Table(Table), F(*Table.at(&ThePlan.Primal).Forward),
        B(F.getContext()) {}

  void emit() {
    copyBody(ThePlan.Primal, F, VMap);
    openFrame();
    for (const auto &[L, Counted] : ThePlan.LoopPlans)
      openLoop(*L, Counted);
    for (Value *V : ThePlan.Taped)
      tape(V);
    for (Instruction *Call : ThePlan.Calls)
      provideSlot(*cast<CallBase>(Call));
    bindCalls(ThePlan.Primal, P, VMap,
              [&](CallBase &Old, CallBase &New, const Clone &Callee) -> CallBase & {
                // A callee that is reversed elsewhere still says where its frame is.
                Value *Slot = Slots.lookup(&Old);
                return callVariant(New, *Table.at(&Callee).Forward, Slot ? Slot : discardedSlot());
              });
  }

private:
  using Cursor = TapeLayout::Cursor;

  template <class T> T *mapped(T *Old) { return isa<Constant>(Old) ? Old : cast<T>(VMap[Old]); }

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
    B.SetInsertPoint(mapped(L.getLoopPreheader())->getTerminator());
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
      B.SetInsertPoint(mapped(Exit)->getFirstInsertionPt());
      markTapeAccess(*B.CreateStore(Outer, Field));
    }
  }

  void openLoop(const Loop &L, const LoopPlan &Counted) {
    if (L.isOutermost() && Layout.hasFrame(&L) && L.hasDedicatedExits())
      announce(L);
    Cursor Outer = Cursors.lookup(L.getParentLoop()), &Own = Cursors[&L];
    Own.Iteration = mapped(Counted.Counter);
    BasicBlock *Header = mapped(L.getHeader());
    Opened[&L] = &*Header->getFirstInsertionPt();
    if (Counted.Last) {
      if (!Layout.hasFrame(&L))
        return;
      B.SetInsertPoint(mapped(L.getLoopPreheader())->getTerminator());
      Own.Last = mapped(Counted.Last);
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
    Previous->addIncoming(Constant::getNullValue(B.getPtrTy()), mapped(L.getLoopPreheader()));
    Previous->addIncoming(Own.Base, mapped(L.getLoopLatch()));
    Layout.emitStore(B, {&L, TapeLayout::LinkOf}, Own, Previous);
    Layout.emitStore(B, {&L, TapeLayout::FramesOf}, Outer, Own.Base);
  }

  void tape(Value *V) {
    const Loop *Scope = ThePlan.scopeOf(V);
    auto *I = dyn_cast<Instruction>(V);
    bool PrecedesFrame = !I || (isa<PHINode>(I) && Scope && I->getParent() == Scope->getHeader());
    B.SetInsertPoint(PrecedesFrame ? Opened[Scope] : placeAfter(*mapped(I)));
    Layout.emitStore(B, {V, TapeLayout::ValueOf}, Cursors[Scope], mapped(V));
    explainTaped(B, *V, P);
    for (const AccessGroup &Group : ThePlan.Versions.groups())
      if (Group.Copy == V)
        explainCopy(B, *Group.Accesses.front(), P);
  }

  void provideSlot(CallBase &Call) {
    B.SetInsertPoint(mapped(&Call));
    TapeLayout::Slot Record = {&Call, TapeLayout::RecordOf};
    Cursor At = Cursors[ThePlan.scopeOf(&Call)];
    Value *Slot = Slots[&Call] = Layout.emitAddress(B, Record, At);
    if (P.cloneCalledBy(Call))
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
  ValueToValueMapTy VMap;
  DenseMap<const Loop *, Cursor> Cursors;
  /// For each scope, the first place at which its frame exists.
  DenseMap<const Loop *, Instruction *> Opened;
  DenseMap<const CallBase *, Value *> Slots;
  Value *Discarded = nullptr;
};

} // namespace

void emitUntaped(const Clone &C, const Program &P, const VariantTable &Table) {
  ValueToValueMapTy VMap;
  copyBody(C, *Table.at(&C).Untaped, VMap);
  bindCalls(C, P, VMap, [&](CallBase &, CallBase &New, const Clone &Callee) -> CallBase & {
    return callVariant(New, *Table.at(&Callee).Untaped, {});
  });
  for (Instruction &I : make_early_inc_range(instructions(*Table.at(&C).Untaped)))
    if (isa<CallBase>(I) && runtimeCallee(cast<CallBase>(I)) == RuntimeFunction::keep_)
      withdrawCopy(I);
}

void emitForwardSweep(const Plan &ThePlan, const TapeLayout &Layout, const ReverseContext &Context,
                      const VariantTable &Table) {
  ForwardSweepEmitter(ThePlan, Layout, Context.P, Table).emit();
}

} // namespace ebb
