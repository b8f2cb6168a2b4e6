//===- Replay.cpp - Running an iteration again, just before its reverse ---===//

#include "core/adjoint/Replay.h"

#include "core/adjoint/TapeWriter.h"
#include "core/rules/Math.h"
#include "core/shadow/AliasScopes.h"
#include "core/shadow/Mirror.h"
#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {
namespace {

class ReplayEmitter {
public:
  ReplayEmitter(const Loop &L, const Plan &ThePlan, Primals &Values, IRBuilderBase &B)
      : L(L), ThePlan(ThePlan), Replay(*ThePlan.LoopPlans.find(&L)->second.Replay), Values(Values),
        B(B), F(*B.GetInsertBlock()->getParent()) {}

  void emit(const TapeLayout &Layout) {
    for (Value *Input : Replay.Inputs)
      Copies[Input] = ThePlan.Locals.objectOf(Input)
                          ? Values.rebase(Input, [&](Value *Object) { return replicaOf(Object); })
                          : Values.get(Input);
    BasicBlock *After = BasicBlock::Create(F.getContext(), "replayed", &F);
    copyBlocks(*After);
    Instruction *Start = B.CreateBr(cast<BasicBlock>(Copies[L.getHeader()]));

    TapeWriter Writer(ThePlan, Layout, &Copies);
    Writer.open(L.getHeader(), Values.cursorOf(L.getHeader()).Base, *Start);
    for (const Loop *Inner : make_first_range(ThePlan.LoopPlans))
      if (ThePlan.replayOf(Inner->getParentLoop()) == &L)
        Writer.open(*Inner);
    for (Value *V : ThePlan.Taped)
      if (Replay.Repeated.contains(V))
        Writer.tape(V);
    Values.moveTo(After, &L);
  }

private:
  Value *replicaOf(Value *Object) {
    Value *&Replica = Replicas[Object];
    if (!Replica) {
      Instruction *New =
          IRBuilder<>(&F.getEntryBlock().front()).Insert(cast<Instruction>(Object)->clone());
      New->setDebugLoc({});
      Replica = New;
    }
    return Replica;
  }

  void copyBlocks(BasicBlock &After) {
    BasicBlock *Never = BasicBlock::Create(F.getContext(), "never", &F);
    IRBuilder<>(Never).CreateUnreachable();
    SmallVector<BasicBlock *> Exits;
    L.getExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      Copies[Exit] = Never;
    SmallVector<std::pair<Instruction *, Instruction *>> Copied;
    for (BasicBlock *Block : L.blocks()) {
      IRBuilder<> Into(BasicBlock::Create(F.getContext(), "replay", &F));
      Into.SetCurrentDebugLocation(B.getCurrentDebugLocation());
      Copies[Block] = Into.GetInsertBlock();
      for (Instruction &I : *Block)
        if (Replay.Repeated.contains(&I))
          Copies[&I] = Copied.emplace_back(&I, Into.Insert(I.clone())).second;
      if (Block == L.getLoopLatch())
        Into.CreateBr(&After);
    }
    for (auto [Old, New] : Copied) {
      New->dropUnknownNonDebugMetadata();
      New->setDebugLoc(B.getCurrentDebugLocation());
      RemapInstruction(New, Copies, RF_NoModuleLevelChanges);
      if (auto *Call = dyn_cast<CallBase>(New); Call && isMathCall(*Call))
        makePure(*Call);
      if (Value *Copy = Replay.Reloads.lookup(Old))
        readFromCopy(cast<LoadInst>(*New), Copies[Copy]);
      else if (isa<LoadInst, StoreInst>(New))
        markProgramAccess(*New);
    }
  }

  static void readFromCopy(LoadInst &Load, Value *Distance) {
    IRBuilder<> Before(&Load);
    Load.setOperand(0, Mirror::shift(Before, Load.getPointerOperand(), Distance));
    Load.setAlignment(std::min(Load.getAlign(), Align(abi::TapeAlignment)));
    markTapeAccess(Load);
  }

  const Loop &L;
  const Plan &ThePlan;
  const ReplayPlan &Replay;
  Primals &Values;
  IRBuilderBase &B;
  Function &F;
  ValueToValueMapTy Copies;
  DenseMap<Value *, Value *> Replicas;
};

Value *loadThreadField(IRBuilderBase &B, size_t Offset) {
  LoadInst *Load = B.CreateLoad(B.getPtrTy(), emitThreadField(B, Offset));
  markTapeAccess(*Load);
  return Load;
}

constexpr size_t TopField = offsetof(abi::ThreadState, tapeTop);
constexpr size_t EndField = offsetof(abi::ThreadState, tapeEnd);

} // namespace

void emitReplay(const Loop &L, const Plan &ThePlan, const TapeLayout &Layout, Primals &Values,
                IRBuilderBase &B) {
  ReplayEmitter(L, ThePlan, Values, B).emit(Layout);
}

TapeMark::TapeMark(Primals &Values, IRBuilderBase &B)
    : Top(Values.createVariable(B.getPtrTy())), End(Values.createVariable(B.getPtrTy())) {
  B.CreateStore(loadThreadField(B, TopField), Top);
  B.CreateStore(loadThreadField(B, EndField), End);
}

/// If the thread has gone on to another block of the tape, the next iteration will fit there.
void TapeMark::emitRelease(IRBuilderBase &B) const {
  Value *SameBlock = B.CreateICmpEQ(B.CreateLoad(B.getPtrTy(), End), loadThreadField(B, EndField));
  Value *Present = loadThreadField(B, TopField);
  Value *Released = B.CreateSelect(SameBlock, B.CreateLoad(B.getPtrTy(), Top), Present);
  markTapeAccess(*B.CreateStore(Released, emitThreadField(B, TopField)));
}

} // namespace ebb
