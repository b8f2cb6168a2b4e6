//===- ForwardSweep.cpp - The variants that run the primal ----------------===//

#include "core/adjoint/Sweeps.h"
#include "core/adjoint/TapeWriter.h"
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
        B(F.getContext()), Writer(ThePlan, Layout, VMap) {}

  void emit() {
    copyBody(ThePlan.Primal, F, VMap);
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
    bindCalls(ThePlan.Primal, P, VMap,
              [&](CallBase &Old, CallBase &New, const Clone &Callee) -> CallBase & {
                // A callee that is reversed elsewhere still says where its frame is.
                Value *Slot = Slots.lookup(&Old);
                return callVariant(New, *Table.at(&Callee).Forward, Slot ? Slot : discardedSlot());
              });
  }

private:
  void openFrame() {
    Instruction &Start = F.getEntryBlock().front();
    B.SetInsertPoint(&Start);
    Value *Frame = Layout.hasFrame(nullptr) ? Layout.emitAllocation(B, nullptr, nullptr) : nullptr;
    if (Frame)
      markTapeAccess(*B.CreateStore(Frame, F.getArg(F.arg_size() - 1)));
    Writer.open(nullptr, Frame, Start);
  }

  /// Tells the runtime which loop to blame if the tape grows too large.
  void announce(const Loop &L) {
    B.SetInsertPoint(Writer.copyOf(L.getLoopPreheader())->getTerminator());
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
      B.SetInsertPoint(Writer.copyOf(Exit)->getFirstInsertionPt());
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
      B.SetInsertPoint(placeAfter(*cast<Instruction>(Writer.copyOf(V))));
      explainCopy(B, *Load, P);
    }
  }

  void provideSlot(CallBase &Call) {
    B.SetInsertPoint(Writer.copyOf(&Call));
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
  Function &F;
  IRBuilder<> B;
  ValueToValueMapTy VMap;
  TapeWriter Writer;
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
    if (isa<CallBase>(I) && is_contained({RuntimeFunction::keep_, RuntimeFunction::keep_indices_},
                                         runtimeCallee(cast<CallBase>(I))))
      withdrawCopy(I);
}

void emitForwardSweep(const Plan &ThePlan, const TapeLayout &Layout, const ReverseContext &Context,
                      const VariantTable &Table) {
  ForwardSweepEmitter(ThePlan, Layout, Context.P, Table).emit();
}

} // namespace ebb
