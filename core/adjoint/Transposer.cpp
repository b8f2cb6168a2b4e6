//===- Transposer.cpp - The adjoints of instructions, in all lanes --------===//

#include "core/adjoint/Transposer.h"

#include "core/adjoint/UpdateCache.h"
#include "core/analysis/ReverseWork.h"
#include "core/reports/Finiteness.h"
#include "core/rules/Linearization.h"
#include "core/support/Diagnostics.h"
#include "core/support/Runtime.h"

using namespace llvm;

namespace ebb {

Transposer::Transposer(Function &Reverse, const Plan &ThePlan, const ReverseContext &Context,
                       const VariantTable &Table, Primals &Values, IRBuilderBase &B)
    : Rounding(Context.Terms, Values, B), ThePlan(ThePlan), Context(Context),
      Active(Context.Active), Table(Table), Values(Values), B(B) {
  for (unsigned Index = 0, Count = Context.P.mode().Shape.adjoints; Index != Count; ++Index)
    Lanes.emplace_back(ValueAdjoints(*ThePlan.Primal.Body, Context, Values, B),
                       MemoryAdjoints(ThePlan, Context.P, Reverse, {Index, Count}, Values, B));
}

/// Whether one call reverses an instruction in all lanes.
bool Transposer::servesAllLanes(const Instruction &I) const {
  return isa<MemIntrinsic>(I) || Context.Work.leavesRecord(I) ||
         (isa<CallBase>(I) && isStackClear(cast<CallBase>(I)));
}

/// Between such calls the lanes take turns, since in step they would need many registers.
void Transposer::transposeBlock(BasicBlock &Block) {
  SmallVector<Instruction *> Stretch;
  auto Reverse = [&](Instruction *I) {
    Values.locateAt(*I);
    visit(*I);
  };
  auto EndStretch = [&] {
    for (LaneAdjoints &Each : Lanes) {
      Current = &Each;
      for_each(Stretch, Reverse);
    }
    Stretch.clear();
  };
  for (Instruction &I : reverse(Block)) {
    if (isa<PHINode>(I) || !Context.Work.includes(I))
      continue;
    if (!servesAllLanes(I)) {
      Stretch.push_back(&I);
      continue;
    }
    EndStretch();
    Reverse(&I);
  }
  EndStretch();
}

void Transposer::visitInstruction(Instruction &I) {
  for (Plane P : Active.of(&I).list()) {
    Guarded Adjoint = Current->OfValues.take(&I, P);
    if (!Adjoint.Sum)
      continue;
    Adjoint = Guarded::seed(B, Adjoint);
    Rounding.add(I, Adjoint);
    for (const Term &T : Context.Terms.termsOf(I))
      if (Active.through(T, I).contains(P))
        transposeTerm(T, I, P, Adjoint);
  }
}

void Transposer::transposeTerm(const Term &T, Instruction &I, Plane P, Guarded Adjoint) {
  Plane From = T.isArithmetic() ? T.From : P;
  auto Add = [&](LaneAdjoints &Into, Term Here, StrongZeros How) {
    Here.Operand = Values.get(Here.Operand);
    Here.Inner = Values.get(Here.Inner);
    Guarded Share = applyTransposed(B, Here, I, Adjoint, From, How);
    if (Context.P.options().FindNaN)
      emitFinitenessCheck(B, I, Adjoint.resolve(B), Share.resolve(B));
    Into.OfValues.add(T.Source, From, Share);
  };
  Add(*Current, T, ThePlan.strongZerosFor(T, I));
  for (Value *Term::*Factor : {&Term::Operand, &Term::Inner}) {
    Term Change = T;
    Change.*Factor = Context.Curvature.lookup(T.*Factor);
    if (!(Change.*Factor) || Current != &Lanes.front())
      continue;
    // The tangent of a factor may be infinite where the result is not.
    if (any_of(Context.Terms.termsOf(I), [](const Term &Any) { return Any.InfiniteTangent; }))
      Change.What = Term::Partial;
    Add(Lanes.back(), Change, StrongZeros::ByGuards);
  }
}

void Transposer::visitStoreInst(StoreInst &I) {
  auto &[Adjoints, Memory] = *Current;
  for (Plane P : Active.overwrittenBy(I).list())
    Adjoints.add(I.getValueOperand(), P, {Memory.take(I, P)});
}

void Transposer::flushUpdates() {
  if (ThePlan.usesCache(nullptr))
    emitCacheFlush(B);
}

/// Only additions and subtractions of reals get here.
void Transposer::visitAtomicRMWInst(AtomicRMWInst &I) {
  for (Plane P : Active.overwrittenBy(I).list()) {
    Value *Adjoint = Current->OfMemory.read(I, P);
    Rounding.add(I, {Adjoint});
    bool Subtracts = I.getOperation() == AtomicRMWInst::FSub;
    Current->OfValues.add(I.getValOperand(), P, {Subtracts ? B.CreateFNeg(Adjoint) : Adjoint});
  }
  returnToMemory(I);
}

void Transposer::visitMemTransferInst(MemTransferInst &I) {
  if (ThePlan.mayBeShared(I))
    flushUpdates();
  Value *Bytes = B.CreateZExtOrTrunc(Values.get(I.getLength()), B.getInt64Ty());
  emitRuntimeCall(B, RuntimeFunction::reverse_move_,
                  {Values.get(I.getRawDest()), Values.get(I.getRawSource()), Bytes});
}

void Transposer::visitCallBase(CallBase &I) {
  if (isStackClear(I))
    return clear(I.getArgOperand(0), I.getArgOperand(1));
  if (!Context.Work.leavesRecord(I))
    return visitInstruction(I);
  SmallVector<Value *> Arguments = {Values.load({&I, TapeLayout::RecordOf})};
  const Clone *Callee = Context.P.cloneCalledBy(I);
  if (!Callee) {
    flushUpdates();
    if (Context.P.mode().Shape.purpose == abi::Purpose::Rounding)
      emitRuntimeCall(B, RuntimeFunction::set_place_of_call_,
                      {B.CreateGlobalString(describePlace(I))});
    emitRuntimeCall(B, RuntimeFunction::reverse_actions_, Arguments);
    return;
  }
  for (LaneAdjoints &Each : Lanes)
    for (Plane P : Active.ofResult(*Callee->Body).list())
      Arguments.push_back(Each.OfValues.takeResolved(&I, P));
  Value *Results = B.CreateCall(Table.at(Callee).Reverse, Arguments);
  unsigned Next = 0;
  for (LaneAdjoints &Each : Lanes)
    for (auto [Parameter, In] : activeParameters(*Callee->Body, Active))
      Each.OfValues.add(I.getArgOperand(Parameter->getArgNo()), In,
                        {B.CreateExtractValue(Results, Next++)});
}

void Transposer::returnToMemory(Instruction &Load) {
  for (Plane P : Active.of(&Load).list())
    Current->OfMemory.add(Load, P, Current->OfValues.takeResolved(&Load, P));
}

void Transposer::clear(Value *Pointer, Value *Bytes) {
  if (ThePlan.Locals.objectOf(Pointer)) {
    for (LaneAdjoints &Each : Lanes)
      Each.OfMemory.clearLocal(Pointer, Bytes);
    return;
  }
  emitRuntimeCall(B, RuntimeFunction::clear_,
                  {Values.get(Pointer), B.CreateZExtOrTrunc(Values.get(Bytes), B.getInt64Ty())});
}

} // namespace ebb
