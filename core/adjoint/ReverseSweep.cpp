//===- ReverseSweep.cpp - The variant that propagates adjoints ------------===//
//
// Each reversed block of the clone has a block here, with its instructions transposed, last first.
// Each edge that the plan follows backwards has one too, which hands the adjoints of phis to their
// incoming values and starts the loops that the edge had left.
//
//===----------------------------------------------------------------------===//

#include "core/adjoint/Replay.h"
#include "core/adjoint/Sweeps.h"
#include "core/adjoint/Transposer.h"
#include "core/support/Fallbacks.h"
#include "core/support/TapePieces.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace ebb {
namespace {

class ReverseSweepEmitter {
public:
  ReverseSweepEmitter(Function &F, const Plan &ThePlan, const TapeLayout &Layout,
                      const ReverseContext &Context, const VariantTable &Table)
      : ThePlan(ThePlan), Layout(Layout), Active(Context.Active), F(F),
        B(BasicBlock::Create(F.getContext(), "entry", &F)), Values(ThePlan, Layout, F, B),
        Instructions(F, ThePlan, Context, Table, Values, B), Lanes(Instructions.Lanes) {
    allowReassociation(B);
  }

  void emit() {
    if (ThePlan.Routes.empty())
      return emitReturn();
    for (BasicBlock *Block : make_first_range(ThePlan.Routes))
      Reversed[Block] = createBlock(Block->getName());
    // The return's block is reversed first, and finds the result's adjoints pending.
    BasicBlock *Last = ThePlan.Routes.front().first;
    unsigned Next = 1;
    for (LaneAdjoints &Each : Lanes)
      for (Plane P : Active.ofResult(*ThePlan.Primal.Body).list())
        Each.OfValues.add(Last->getTerminator()->getOperand(0), P, {F.getArg(Next++)});
    B.CreateBr(Reversed[Last]);
    for (const auto &[L, Counted] : ThePlan.LoopPlans)
      prepareLoop(*L, Counted);
    for (const auto &[Block, Way] : ThePlan.Routes)
      reverseBlock(*Block, Way);
    Instructions.Rounding.report(F);
  }

private:
  using PhiAdjoints = SmallVector<std::tuple<LaneAdjoints *, PHINode *, Plane, Value *>>;

  BasicBlock *createBlock(const Twine &Name = "") {
    return BasicBlock::Create(F.getContext(), Name, &F);
  }

  void emitReturn() {
    if (ThePlan.Primal.EntryOf)
      Instructions.flushUpdates();
    Value *Results = F.getReturnType()->isVoidTy() ? nullptr : PoisonValue::get(F.getReturnType());
    unsigned Next = 0;
    for (LaneAdjoints &Each : Lanes)
      for (auto [Parameter, In] : activeParameters(*ThePlan.Primal.Body, Active))
        Results = B.CreateInsertValue(Results, Each.OfValues.takeResolved(Parameter, In), Next++);
    Results ? B.CreateRet(Results) : B.CreateRetVoid();
  }

  void prepareLoop(const Loop &L, const LoopPlan &Counted) {
    if (BasicBlock *Entry = Values.entryOf(L)) {
      Values.moveTo(Entry, L.getParentLoop());
      for (const AccessGroup &Group : ThePlan.Versions.groups())
        if (Group.Header == L.getHeader() && Group.Scope)
          B.CreateNoAliasScopeDeclaration(Group.Scope);
      for (LaneAdjoints &Each : Lanes)
        Each.OfMemory.openLoop(L);
      for (LaneAdjoints &Each : Lanes)
        for (Instruction *Last : Counted.LastValues)
          for (Plane P : Active.of(Last).list())
            Seeds[&L].push_back({&Each, Last, P, Each.OfValues.takeResolved(Last, P)});
    }
    if (!Counted.Staged.empty()) {
      Values.moveTo(Strips[&L] = createBlock("strip"), &L);
      Values.startStrip(L);
      B.CreateBr(Reversed[L.getLoopLatch()]);
    }
  }

  void reverseBlock(BasicBlock &Block, const Route &Way) {
    const Loop *L = ThePlan.Loops.getLoopFor(&Block);
    Values.moveTo(Reversed[&Block], L);
    if (L && ThePlan.replayOf(L) == L && &Block == L->getLoopLatch()) {
      Marks.try_emplace(L, Values, B);
      emitReplay(*L, ThePlan, Layout, Values, B);
    }
    if (L && &Block == L->getLoopLatch())
      seedLastValues(*L);
    for (LaneAdjoints &Each : Lanes)
      Each.OfMemory.beginBlock(Block);
    Instructions.transposeBlock(Block);
    PhiAdjoints Phis;
    for (LaneAdjoints &Each : Lanes) {
      for (PHINode &Phi : Block.phis())
        for (Plane P : Active.of(&Phi).list())
          Phis.push_back({&Each, &Phi, P, Each.OfValues.takeResolved(&Phi, P)});
      Each.OfValues.endBlock();
    }
    if (L && L->getHeader() == &Block)
      for (LaneAdjoints &Each : Lanes)
        Each.OfMemory.endIteration(*L);
    Values.leaveBlock(Block);
    if (Way.Back.empty())
      return emitReturn();
    if (L && L->getHeader() == &Block)
      return leaveHeader(*L, Phis);
    if (!Way.Entrants.empty())
      leaveIfIdle(*L, Way.Entrants);

    SmallVector<BasicBlock *> Edges;
    for (size_t I = 0; I != Way.Back.size(); ++I)
      Edges.push_back(createBlock());
    emitBranch(Values.get(Way.Selector), Edges);
    for (auto [Edge, From, Next] : zip_equal(Edges, Way.Back, Way.Resumed)) {
      startEdge(Edge, L, *From, Phis);
      endEdge(*Next, Block);
    }
  }

  void seedLastValues(const Loop &L) {
    const LoopPlan &Counted = ThePlan.LoopPlans.find(&L)->second;
    for (auto [Of, Last, P, Adjoint] : Seeds.lookup(&L)) {
      Value *IsLast = B.CreateICmpEQ(Values.get(Counted.Counter), Values.get(Counted.Last));
      Of->OfValues.add(
          Last, P, {B.CreateSelect(IsLast, Adjoint, Constant::getNullValue(Adjoint->getType()))});
    }
  }

  void leaveIfIdle(const Loop &L, ArrayRef<Value *> Entrants) {
    Value *Idle = B.getTrue();
    for (LaneAdjoints &Each : Lanes)
      for (Value *V : Entrants)
        for (Plane P : Active.of(V).list())
          Idle = B.CreateAnd(Each.OfValues.isZero(V, P), Idle);
    BasicBlock *Busy = createBlock();
    B.CreateCondBr(Idle, Reversed[L.getHeader()], Busy);
    Values.moveTo(Busy, &L);
  }

  void startEdge(BasicBlock *Edge, const Loop *Scope, BasicBlock &From, const PhiAdjoints &Phis) {
    Values.moveTo(Edge, Scope);
    for (auto [Of, Phi, P, Adjoint] : Phis)
      Of->OfValues.add(Phi->getIncomingValueForBlock(&From), P, {Adjoint});
    for (LaneAdjoints &Each : Lanes)
      Each.OfValues.endBlock();
  }

  BranchInst *endEdge(BasicBlock &From, const BasicBlock &To) {
    const Loop *Scope = ThePlan.Loops.getLoopFor(&From);
    enterLoops(Scope, To);
    return B.CreateBr(Strips.contains(Scope) && !Scope->contains(&To) ? Strips[Scope]
                                                                      : Reversed[&From]);
  }

  /// Whether an innermost loop reads a copy that each iteration around it makes anew.
  bool copiesEachRow(const Loop &L) const {
    return L.isInnermost() && L.getParentLoop() &&
           any_of(ThePlan.Versions.groups(), [&](const AccessGroup &Group) {
             return Group.Header == L.getHeader() && ThePlan.Taped.contains(Group.Copy);
           });
  }

  /// The primal loop's place, for remarks, and the marks that it is parallel (tuning/Vectorize.h),
  /// reads short pieces (support/TapePieces.h) or is a fallback.
  MDNode *describeLoop(const Loop &L) {
    LLVMContext &C = F.getContext();
    SmallVector<MDNode *, 2> Properties;
    Values.locateAt(*L.getLoopLatch()->getTerminator());
    if (DILocation *Place = B.getCurrentDebugLocation())
      Properties.push_back(Place);
    if (ThePlan.LoopPlans.find(&L)->second.Parallel)
      Properties.push_back(MDNode::get(
          C, {MDString::get(C, "llvm.loop.parallel_accesses"), MDNode::getDistinct(C, {})}));
    bool Ascend = ThePlan.LoopPlans.lookup(L.getParentLoop()).InOrderIf;
    if (Layout.columnsOf(&L) > 1 || (!Ascend && copiesEachRow(L)))
      Properties.push_back(describeTapePieces(C, Ascend));
    for (const char *Mark : FallbackMarks)
      if (MDNode *Option = findOptionMDForLoop(&L, Mark))
        Properties.push_back(Option);
    return makePostTransformationMetadata(C, nullptr, {}, Properties);
  }

  void leaveHeader(const Loop &L, const PhiAdjoints &Phis) {
    BasicBlock *Done = createBlock(), *Again = createBlock();
    if (ThePlan.replayOf(&L) == &L)
      Marks.at(&L).emitRelease(B);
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
    for (LaneAdjoints &Each : Lanes)
      Each.OfMemory.closeLoop(L);
    endEdge(*L.getLoopPreheader(), *L.getHeader());
  }

  /// An iteration that did not get to a load has left zero, and may not have an address for it.
  void emitStagedUpdate(const Loop &L, LoadInst &Load, MemoryAdjoints &Memory) {
    Value *Adjoint = Memory.readStage(Load);
    Plane P = *planeOf(Load.getType());
    if (!ThePlan.Optional.contains(&Load))
      return Memory.addNow(Load, P, Adjoint);
    BasicBlock *Update = createBlock(), *Done = createBlock();
    B.CreateCondBr(B.CreateFCmpUNE(Adjoint, ConstantFP::getZero(Adjoint->getType())), Update, Done);
    Values.moveTo(Update, &L);
    Memory.addNow(Load, P, Adjoint);
    B.CreateBr(Done);
    Values.moveTo(Done, &L);
  }

  /// Runs through the strip once more. It ends on the iteration that it began on.
  void emitStagedUpdates(const Loop &L, ArrayRef<LoadInst *> Loads) {
    if (is_contained(ThePlan.LoopPlans.find(&L)->second.WholeStructs, Loads.front())) {
      for (LaneAdjoints &Each : Lanes)
        Each.OfMemory.addStagedStructs(*Loads.front());
      return;
    }
    BasicBlock *Body = createBlock("scatter"), *Next = createBlock(), *After = createBlock();
    Values.rewindStrip(L);
    B.CreateBr(Body);
    Values.moveTo(Body, &L);
    for (LaneAdjoints &Each : Lanes)
      for (LoadInst *Load : Loads)
        emitStagedUpdate(L, *Load, Each.OfMemory);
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
  const TapeLayout &Layout;
  const Activity &Active;
  Function &F;
  IRBuilder<> B;
  Primals Values;
  Transposer Instructions;
  std::deque<LaneAdjoints> &Lanes;
  DenseMap<const BasicBlock *, BasicBlock *> Reversed;
  /// The block that starts each strip, for the loops that run in strips.
  DenseMap<const Loop *, BasicBlock *> Strips;
  DenseMap<const Loop *, TapeMark> Marks;
  /// The adjoints that each loop's last values have from after it.
  DenseMap<const Loop *, SmallVector<std::tuple<LaneAdjoints *, Value *, Plane, Value *>, 0>> Seeds;
};

} // namespace

void emitReverseSweep(Function &Variant, const Plan &ThePlan, const TapeLayout &Layout,
                      const ReverseContext &Context, const VariantTable &Table) {
  ReverseSweepEmitter(Variant, ThePlan, Layout, Context, Table).emit();
}

} // namespace ebb
