//===- ForwardSweep.cpp - The variants that run the primal ----------------===//

#include "core/adjoint/Sweeps.h"
#include "core/adjoint/TapeWriter.h"
#include "core/normalize/ControlFlow.h"
#include "core/program/Calls.h"
#include "core/reports/Explain.h"
#include "core/shadow/AliasScopes.h"
#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace ebb {
namespace {

/// Points calls at their targets. `Redirect` makes the call that replaces one of a clone.
void bindCalls(ArrayRef<CallBase *> Calls, const Program &P,
               function_ref<CallBase &(CallBase &Call, const Clone &Callee)> Redirect) {
  for (CallBase *Call : Calls)
    if (const Clone *Callee = P.cloneCalledBy(*Call)) {
      Call->replaceAllUsesWith(&Redirect(*Call, *Callee));
      Call->eraseFromParent();
    } else if (isStackClear(*Call)) {
      Call->eraseFromParent();
    } else if (std::optional<CallRule> Rule = P.ruleFor(*Call)) {
      applyRule(*Call, *Rule);
    }
}

class ForwardSweepEmitter {
public:
  ForwardSweepEmitter(const Plan &ThePlan, const TapeLayout &Layout, const Program &P,
                      const VariantTable &Table)
      : ThePlan(ThePlan), Layout(Layout), P(P), Table(Table), F(*ThePlan.Primal.Body),
        Forward(*Table.at(&ThePlan.Primal).Forward), B(F.getContext()), Writer(ThePlan, Layout) {}

  void emit() {
    SmallVector<CallBase *> Calls = callsIn(F);
    markProgramAccesses(F);
    openFrame();
    for (const auto &[L, Counted] : ThePlan.LoopPlans) {
      if (L->isOutermost() && (Layout.hasFrame(L) || !Counted.SparseArms.empty()) &&
          L->hasDedicatedExits())
        announce(*L);
      if (!ThePlan.replayOf(L->getParentLoop()))
        Writer.open(*L);
    }
    for (Value *V : ThePlan.Taped)
      if (!ThePlan.isReplayed(V))
        tape(V);
    for (Instruction *Call : ThePlan.Calls)
      provideSlot(*cast<CallBase>(Call));
    bindCalls(Calls, P, [&](CallBase &Call, const Clone &Callee) -> CallBase & {
      // A callee that is reversed elsewhere still says where its frame is.
      Value *Slot = Slots.lookup(&Call);
      return callVariant(Call, *Table.at(&Callee).Forward, Slot ? Slot : discardedSlot());
    });
    moveBody(ThePlan.Primal, Forward);
  }

private:
  void openFrame() {
    Instruction &Start = F.getEntryBlock().front();
    B.SetInsertPoint(&Start);
    Value *Frame = Layout.hasFrame(nullptr) ? Layout.emitAllocation(B, nullptr, nullptr) : nullptr;
    if (Frame)
      markTapeAccess(*B.CreateStore(Frame, Forward.getArg(Forward.arg_size() - 1)));
    Writer.open(nullptr, Frame, Start);
  }

  /// Tells the runtime which loop to blame if the tape grows too large.
  void announce(const Loop &L) {
    B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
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
      B.SetInsertPoint(Exit->getFirstInsertionPt());
      markTapeAccess(*B.CreateStore(Outer, Field));
    }
  }

  /// A slot takes its room whether or not the value is computed, so it counts where its frame
  /// opens.
  void tape(Value *V) {
    Writer.tape(V);
    B.SetInsertPoint(Writer.startOf(Layout.scopeOf({V, TapeLayout::ValueOf})));
    explainTaped(B, *V, P);
    if (const Instruction *Load = ThePlan.loadCopiedBy(V)) {
      B.SetInsertPoint(placeAfter(*cast<Instruction>(V)));
      explainCopy(B, *Load, P);
    }
  }

  void provideSlot(CallBase &Call) {
    B.SetInsertPoint(&Call);
    TapeLayout::Slot Record = {&Call, TapeLayout::RecordOf};
    TapeLayout::Cursor At = Writer.cursorFor(Record);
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
  Function &F, &Forward;
  IRBuilder<> B;
  TapeWriter Writer;
  DenseMap<const CallBase *, Value *> Slots;
  Value *Discarded = nullptr;
};

} // namespace

void emitUntaped(const Clone &C, const Program &P, const VariantTable &Table) {
  Function &Untaped = *Table.at(&C).Untaped;
  copyBody(C, Untaped);
  bindCalls(callsIn(Untaped), P, [&](CallBase &Call, const Clone &Callee) -> CallBase & {
    return callVariant(Call, *Table.at(&Callee).Untaped, {});
  });
  for (Instruction &I : make_early_inc_range(instructions(Untaped)))
    if (isa<CallBase>(I) && is_contained({RuntimeFunction::keep_, RuntimeFunction::keep_indices_},
                                         runtimeCallee(cast<CallBase>(I))))
      withdrawCopy(I);
}

void emitForwardSweep(const Plan &ThePlan, const TapeLayout &Layout, const ReverseContext &Context,
                      const VariantTable &Table) {
  ForwardSweepEmitter(ThePlan, Layout, Context.P, Table).emit();
}

} // namespace ebb
