//===- TapeWriter.cpp - Putting a plan's values on the tape ---------------===//

#include "core/adjoint/TapeWriter.h"

#include "core/normalize/ControlFlow.h"
#include "core/shadow/AliasScopes.h"

using namespace llvm;

namespace ebb {

void TapeWriter::open(TapeLayout::Scope Outermost, Value *Frame, Instruction &Start) {
  Cursors[Outermost] = {Frame};
  Starts[Outermost] = &Start;
}

void TapeWriter::open(const Loop &L) {
  const LoopPlan &Counted = ThePlan.LoopPlans.find(&L)->second;
  BasicBlock *Preheader = copyOf(L.getLoopPreheader()), *Header = copyOf(L.getHeader());
  TapeLayout::Cursor Own = {.Iteration = copyOf(Counted.Counter)};
  Starts[&L] = &*Header->getFirstInsertionPt();
  B.SetInsertPoint(Counted.Last ? Preheader->getTerminator() : Starts[&L]);
  if (!Counted.Last)
    store({&L, TapeLayout::LastOf}, Own.Iteration);
  if (Layout.hasFrame(&L)) {
    Own.Last = Counted.Last ? copyOf(Counted.Last) : nullptr;
    Own.Base = Layout.emitAllocation(B, &L, Own.Last);
    Cursors[&L] = Own;
    store({&L, TapeLayout::FramesOf}, Own.Base);
  }
  if (Layout.hasFrame(&L) && !Counted.Last) {
    PHINode *Previous = PHINode::Create(B.getPtrTy(), 2, "previous", Header->begin());
    Previous->addIncoming(Constant::getNullValue(B.getPtrTy()), Preheader);
    Previous->addIncoming(Own.Base, copyOf(L.getLoopLatch()));
    store({&L, TapeLayout::LinkOf}, Previous);
  }
  for (BasicBlock *Arm : Counted.SparseArms)
    openArm(*Arm, L, Counted.InOrder);
}

/// The frames form a list. A new one goes to its end if the loop is reversed in order, and
/// otherwise to its head.
void TapeWriter::openArm(BasicBlock &Arm, const Loop &L, bool InOrder) {
  TapeLayout::Slot Head = {&Arm, TapeLayout::FramesOf}, Link = {&Arm, TapeLayout::LinkOf};
  BasicBlock &Entry = copyOf(&Arm)->getParent()->getEntryBlock();
  Value *Place = IRBuilder<>(&Entry.front()).CreateAlloca(B.getPtrTy());
  B.SetInsertPoint(copyOf(L.getLoopPreheader())->getTerminator());
  markTapeAccess(*B.CreateStore(Layout.emitAddress(B, Head, cursorFor(Head)), Place));

  B.SetInsertPoint(Starts[&Arm] = &*copyOf(&Arm)->getFirstInsertionPt());
  Value *Frame = Layout.emitAllocation(B, &Arm, nullptr);
  Cursors[&Arm] = {Frame};
  auto Read = [&](Value *From) {
    LoadInst *Load = B.CreateAlignedLoad(B.getPtrTy(), From, Align(1));
    markTapeAccess(*Load);
    return Load;
  };
  Value *Where = Read(Place);
  if (InOrder)
    markTapeAccess(*B.CreateStore(Layout.emitAddress(B, Link, {Frame}), Place));
  else
    store(Link, Read(Where));
  markTapeAccess(*B.CreateAlignedStore(Frame, Where, Align(1)));
}

void TapeWriter::tape(Value *V) {
  TapeLayout::Slot Held = {V, TapeLayout::ValueOf};
  Instruction *Start = startOf(Layout.scopeOf(Held));
  auto *I = dyn_cast<Instruction>(copyOf(V));
  bool PrecedesFrame = !I || (isa<PHINode>(I) && I->getParent() == Start->getParent());
  B.SetInsertPoint(PrecedesFrame ? Start : placeAfter(*I));
  store(Held, copyOf(V));
}

} // namespace ebb
