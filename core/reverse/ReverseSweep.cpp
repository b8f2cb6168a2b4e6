//===- ReverseSweep.cpp - The variant that propagates adjoints ------------===//
//
// Each reversed block of the model has a block here, with its instructions transposed, last first.
// Each edge that the plan follows backwards has one too, which hands the adjoints of phis to their
// incoming values and starts the loops that the edge had left.
//
// All lanes share the control flow and the primal values. For second order, lane 1 is the tangent
// of lane 0, so a term c * a adds c * a' + c' * a to it.
//
//===----------------------------------------------------------------------===//

#include "core/Diagnostics.h"
#include "core/Runtime.h"
#include "core/analysis/Activity.h"
#include "core/analysis/ReverseWork.h"
#include "core/reverse/Adjoints.h"
#include "core/reverse/RoundingSums.h"
#include "core/reverse/Sweeps.h"
#include "core/rules/Finiteness.h"
#include "core/rules/Linearization.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstVisitor.h"

using namespace llvm;

namespace ebb {
namespace {

class ReverseSweepEmitter : public InstVisitor<ReverseSweepEmitter> {
public:
  ReverseSweepEmitter(Function &F, const Plan &ThePlan, const TapeLayout &Layout,
                      const ReverseContext &Context, const VariantTable &Table)
      : ThePlan(ThePlan), Context(Context), Active(Context.Active), Table(Table), F(F),
        B(BasicBlock::Create(F.getContext(), "entry", &F)), Values(ThePlan, Layout, F, B),
        Rounding(Context.Terms, Values, B) {
    allowReassociation(B);
    for (unsigned Index = 0, Count = Context.P.mode().Shape.adjoints; Index != Count; ++Index)
      Lanes.emplace_back(ValueAdjoints(Active, Values, B),
                         MemoryAdjoints(ThePlan, Context.P, F, {Index, Count}, Values, B));
    if (&F == Table.at(&ThePlan.M).Listing)
      Lanes.front().Memory.listContributions(F.getArg(2));
  }

  void emit() {
    if (ThePlan.Routes.empty())
      return emitReturn();
    for (BasicBlock *Block : make_first_range(ThePlan.Routes))
      Reversed[Block] = createBlock(Block->getName());
    // The return's block is reversed first, and finds the result's adjoints pending.
    BasicBlock *Last = ThePlan.Routes.front().first;
    unsigned Next = 1;
    for (LaneState &Each : Lanes)
      for (Plane P : Active.ofResult(*ThePlan.M.Body).list())
        Each.Adjoints.add(Last->getTerminator()->getOperand(0), P, {F.getArg(Next++)});
    B.CreateBr(Reversed[Last]);
    for (const auto &[L, Counted] : ThePlan.LoopPlans)
      prepareLoop(*L, Counted);
    for (const auto &[Block, Way] : ThePlan.Routes)
      reverseBlock(*Block, Way);
    Rounding.report(F);
  }

  void visitInstruction(Instruction &I) {
    for (Plane P : Active.of(&I).list()) {
      Guarded Adjoint = Current->Adjoints.take(&I, P);
      if (!Adjoint.Sum)
        continue;
      Adjoint = Guarded::seed(B, Adjoint);
      Rounding.add(I, Adjoint);
      for (const Term &T : Context.Terms.termsOf(I)) {
        if (!Active.through(T, I).contains(P))
          continue;
        transpose(T, I, P, Adjoint, T.Operand, *Current);
        if (Value *Change = Context.Curvature.lookup(&T); Change && Current == &Lanes.front())
          transpose(T, I, P, Adjoint, Change, Lanes.back());
      }
    }
  }

  void visitLoadInst(LoadInst &I) { returnToMemory(I); }

  void visitStoreInst(StoreInst &I) {
    auto &[Adjoints, Memory] = *Current;
    for (Plane P : Active.overwrittenBy(I).list()) {
      if (Active.of(I.getValueOperand()).contains(P))
        Adjoints.add(I.getValueOperand(), P, {Memory.read(I, P)});
      Memory.clear(I, P);
    }
  }

  /// Only additions and subtractions of reals get here.
  void visitAtomicRMWInst(AtomicRMWInst &I) {
    for (Plane P : Active.overwrittenBy(I).list()) {
      Value *Adjoint = Current->Memory.read(I, P);
      Rounding.add(I, {Adjoint});
      bool Subtracts = I.getOperation() == AtomicRMWInst::FSub;
      Current->Adjoints.add(I.getValOperand(), P, {Subtracts ? B.CreateFNeg(Adjoint) : Adjoint});
    }
    returnToMemory(I);
  }

  void visitMemSetInst(MemSetInst &I) { clear(I.getRawDest(), I.getLength()); }

  void visitMemTransferInst(MemTransferInst &I) {
    Value *Bytes = B.CreateZExtOrTrunc(Values.get(I.getLength()), B.getInt64Ty());
    emitRuntimeCall(B, RuntimeFunction::reverse_move_,
                    {Values.get(I.getRawDest()), Values.get(I.getRawSource()), Bytes});
  }

  void visitCallBase(CallBase &I) {
    if (isStackClear(I))
      return clear(I.getArgOperand(0), I.getArgOperand(1));
    if (!Context.Work.leavesRecord(I))
      return visitInstruction(I);
    SmallVector<Value *> Arguments = {Values.load({&I, TapeLayout::RecordOf})};
    const Model *Callee = Context.P.modelCalledBy(I);
    if (!Callee) {
      if (Context.P.mode().Shape.purpose == abi::Purpose::Rounding)
        emitRuntimeCall(B, RuntimeFunction::set_place_of_call_,
                        {B.CreateGlobalString(describePlace(I))});
      emitRuntimeCall(B, RuntimeFunction::reverse_actions_, Arguments);
      return;
    }
    for (LaneState &Each : Lanes)
      for (Plane P : Active.ofResult(*Callee->Body).list())
        Arguments.push_back(Each.Adjoints.takeResolved(&I, P));
    Value *Results = B.CreateCall(Table.at(Callee).Reverse, Arguments);
    unsigned Next = 0;
    for (LaneState &Each : Lanes)
      for (auto [Parameter, In] : activeParameters(*Callee->Body, Active))
        Each.Adjoints.add(I.getArgOperand(Parameter->getArgNo()), In,
                          {B.CreateExtractValue(Results, Next++)});
  }

private:
  struct LaneState {
    ValueAdjoints Adjoints;
    MemoryAdjoints Memory;
  };
  using PhiAdjoints = SmallVector<std::tuple<LaneState *, PHINode *, Plane, Value *>>;

  BasicBlock *createBlock(const Twine &Name = "") {
    return BasicBlock::Create(F.getContext(), Name, &F);
  }

  void transpose(const Term &T, Instruction &I, Plane P, Guarded Adjoint, Value *Operand,
                 LaneState &Into) {
    Plane From = T.isArithmetic() ? T.From : P;
    const Options &Settings = Context.P.options();
    // The tangent of a factor may be infinite where the result is not.
    bool Clamps = Settings.Analyses && !Settings.FindNaN && Operand == T.Operand &&
                  !AccessGroups.contains(ThePlan.scopeOf(&I));
    Guarded Share = applyTransposed(B, T, I, Adjoint, Values.get(Operand), From,
                                    Clamps ? StrongZeros::ByClamps : StrongZeros::ByGuards);
    if (Settings.FindNaN)
      emitFinitenessCheck(B, I, Adjoint.resolve(B), Share.resolve(B));
    Into.Adjoints.add(T.Source, From, Share);
  }

  void returnToMemory(Instruction &Load) {
    for (Plane P : Active.of(&Load).list())
      Current->Memory.add(Load, P, Current->Adjoints.takeResolved(&Load, P));
  }

  void clear(Value *Pointer, Value *Bytes) {
    if (ThePlan.Locals.objectOf(Pointer))
      for (LaneState &Each : Lanes)
        Each.Memory.clearLocal(Pointer, Bytes);
    else
      emitRuntimeCall(
          B, RuntimeFunction::clear_,
          {Values.get(Pointer), B.CreateZExtOrTrunc(Values.get(Bytes), B.getInt64Ty())});
  }

  void emitReturn() {
    if (Value *End = Lanes.front().Memory.endOfList()) {
      B.CreateRet(End);
      return;
    }
    Value *Results = F.getReturnType()->isVoidTy() ? nullptr : PoisonValue::get(F.getReturnType());
    unsigned Next = 0;
    for (LaneState &Each : Lanes)
      for (auto [Parameter, In] : activeParameters(*ThePlan.M.Body, Active))
        Results = B.CreateInsertValue(Results, Each.Adjoints.takeResolved(Parameter, In), Next++);
    Results ? B.CreateRet(Results) : B.CreateRetVoid();
  }

  void prepareLoop(const Loop &L, const LoopPlan &Counted) {
    if (BasicBlock *Entry = Values.entryOf(L)) {
      Values.moveTo(Entry, L.getParentLoop());
      for (const AccessGroup &Group : ThePlan.Fast.groups())
        if (Group.Nest == L.getHeader() && Group.Scope)
          B.CreateNoAliasScopeDeclaration(Group.Scope);
      for (LaneState &Each : Lanes)
        Each.Memory.openLoop(L);
    }
    if (!Counted.Staged.empty()) {
      Values.moveTo(Strips[&L] = createBlock("strip"), &L);
      Values.startStrip(L);
      B.CreateBr(Reversed[L.getLoopLatch()]);
    }
    if (Counted.Parallel)
      AccessGroups[&L] = MDNode::getDistinct(F.getContext(), {});
  }

  /// Whether one call reverses an instruction in all lanes.
  bool servesAllLanes(const Instruction &I) const {
    return isa<MemIntrinsic>(I) || Context.Work.leavesRecord(I) ||
           (isa<CallBase>(I) && isStackClear(cast<CallBase>(I)));
  }

  /// Between such calls the lanes take turns, since in step they would need many registers.
  void reverseInstructions(BasicBlock &Block) {
    SmallVector<Instruction *> Stretch;
    auto Reverse = [&](Instruction *I) {
      Values.locateAt(*I);
      visit(*I);
    };
    auto EndStretch = [&] {
      for (LaneState &Each : Lanes) {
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

  void reverseBlock(BasicBlock &Block, const Route &Way) {
    const Loop *L = ThePlan.Loops.getLoopFor(&Block);
    Values.moveTo(Reversed[&Block], L);
    reverseInstructions(Block);
    PhiAdjoints Phis;
    for (LaneState &Each : Lanes) {
      for (PHINode &Phi : Block.phis())
        for (Plane P : Active.of(&Phi).list())
          Phis.push_back({&Each, &Phi, P, Each.Adjoints.takeResolved(&Phi, P)});
      Each.Memory.endBlock(Block);
      Each.Adjoints.endBlock();
    }
    if (MDNode *Group = AccessGroups.lookup(L))
      for (Instruction &I : *Reversed[&Block])
        if (I.mayReadOrWriteMemory())
          I.setMetadata(LLVMContext::MD_access_group, Group);
    if (Way.Back.empty())
      return emitReturn();
    if (L && L->getHeader() == &Block)
      return leaveHeader(*L, Phis);

    SmallVector<BasicBlock *> Edges;
    for (size_t I = 0; I != Way.Back.size(); ++I)
      Edges.push_back(createBlock());
    emitBranch(Values.get(Way.Selector), Edges);
    for (auto [Edge, From] : zip(Edges, Way.Back)) {
      startEdge(Edge, L, *From, Phis);
      endEdge(*From, Block);
    }
  }

  void startEdge(BasicBlock *Edge, const Loop *Scope, BasicBlock &From, const PhiAdjoints &Phis) {
    Values.moveTo(Edge, Scope);
    for (auto [Of, Phi, P, Adjoint] : Phis)
      Of->Adjoints.add(Phi->getIncomingValueForBlock(&From), P, {Adjoint});
    for (LaneState &Each : Lanes)
      Each.Adjoints.endBlock();
  }

  BranchInst *endEdge(BasicBlock &From, const BasicBlock &To) {
    const Loop *Scope = ThePlan.Loops.getLoopFor(&From);
    enterLoops(Scope, To);
    return B.CreateBr(Strips.contains(Scope) && !Scope->contains(&To) ? Strips[Scope]
                                                                      : Reversed[&From]);
  }

  /// The primal loop's place, for remarks, and the claim to be parallel.
  MDNode *describeLoop(const Loop &L) {
    LLVMContext &C = F.getContext();
    SmallVector<MDNode *, 2> Properties;
    Values.locateAt(*L.getLoopLatch()->getTerminator());
    if (DILocation *Place = B.getCurrentDebugLocation())
      Properties.push_back(Place);
    if (MDNode *Group = AccessGroups.lookup(&L))
      Properties.push_back(
          MDNode::get(C, {MDString::get(C, "llvm.loop.parallel_accesses"), Group}));
    return makePostTransformationMetadata(C, nullptr, {}, Properties);
  }

  void leaveHeader(const Loop &L, const PhiAdjoints &Phis) {
    BasicBlock *Done = createBlock(), *Again = createBlock();
    if (BasicBlock *Strip = Strips.lookup(&L)) {
      BasicBlock *StripDone = createBlock(), *NextStrip = createBlock();
      B.CreateCondBr(Values.isStripDone(L), StripDone, Again);
      Values.moveTo(StripDone, &L);
      for (ArrayRef<LoadInst *> Together : ThePlan.LoopPlans.find(&L)->second.Staged)
        emitStagedUpdates(L, Together);
      B.CreateCondBr(Values.isLoopDone(L), Done, NextStrip);
      startEdge(NextStrip, &L, *L.getLoopLatch(), Phis);
      Values.advanceLoop(L);
      B.CreateBr(Strip);
    } else {
      B.CreateCondBr(Values.isLoopDone(L), Done, Again);
    }
    startEdge(Again, &L, *L.getLoopLatch(), Phis);
    Values.advanceLoop(L);
    BranchInst *Back = endEdge(*L.getLoopLatch(), *L.getHeader());
    Back->setMetadata(LLVMContext::MD_loop, describeLoop(L));
    startEdge(Done, &L, *L.getLoopPreheader(), Phis);
    for (LaneState &Each : Lanes)
      Each.Memory.closeLoop(L);
    endEdge(*L.getLoopPreheader(), *L.getHeader());
  }

  /// Runs through the strip once more. It ends on the iteration that it began on.
  void emitStagedUpdates(const Loop &L, ArrayRef<LoadInst *> Loads) {
    BasicBlock *Body = createBlock("scatter"), *Next = createBlock(), *After = createBlock();
    Values.rewindStrip(L);
    B.CreateBr(Body);
    Values.moveTo(Body, &L);
    for (LaneState &Each : Lanes)
      Each.Memory.addStaged(Loads);
    B.CreateCondBr(Values.isStripDone(L), After, Next);
    Values.moveTo(Next, &L);
    Values.advanceLoop(L);
    B.CreateBr(Body);
    Values.moveTo(After, &L);
  }

  void emitBranch(Value *Selector, ArrayRef<BasicBlock *> Edges) {
    if (!Selector) {
      B.CreateBr(Edges.front());
    } else if (Selector->getType()->isIntegerTy(1)) {
      B.CreateCondBr(Selector, Edges[1], Edges[0]);
    } else {
      SwitchInst *Switch = B.CreateSwitch(Selector, Edges.front());
      for (size_t I = 1; I != Edges.size(); ++I)
        Switch->addCase(ConstantInt::get(cast<IntegerType>(Selector->getType()), I), Edges[I]);
    }
  }

  /// Starts the loops, out to `L`, that an edge to `Exit` had left, the outermost first.
  void enterLoops(const Loop *L, const BasicBlock &Exit) {
    if (!L || L->contains(&Exit))
      return;
    enterLoops(L->getParentLoop(), Exit);
    Values.startLoop(*L);
    BasicBlock *Inside = createBlock();
    if (BasicBlock *Entry = Values.entryOf(*L)) {
      B.CreateBr(Entry);
      B.SetInsertPoint(Entry);
    }
    B.CreateBr(Inside);
    Values.moveTo(Inside, L);
  }

  const Plan &ThePlan;
  const ReverseContext &Context;
  const Activity &Active;
  const VariantTable &Table;
  Function &F;
  IRBuilder<> B;
  Primals Values;
  std::deque<LaneState> Lanes;
  LaneState *Current = nullptr;
  RoundingSums Rounding;
  DenseMap<const BasicBlock *, BasicBlock *> Reversed;
  /// The block that starts each strip, for the loops that run in strips.
  DenseMap<const Loop *, BasicBlock *> Strips;
  DenseMap<const Loop *, MDNode *> AccessGroups;
};

} // namespace

void emitReverseSweep(Function &Variant, const Plan &ThePlan, const TapeLayout &Layout,
                      const ReverseContext &Context, const VariantTable &Table) {
  ReverseSweepEmitter(Variant, ThePlan, Layout, Context, Table).emit();
}

} // namespace ebb
