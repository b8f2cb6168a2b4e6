//===- Outlining.cpp - From a marked loop to a step function --------------===//
//
// The loop's blocks move to `int step(void *record)`, which runs from the header to the next time
// that the header would be reached, or to an exit. Every value that crosses that boundary goes
// through the *record*, a stack object that starts with an abi::LoopHeader:
//
//     preheader:  store the inputs, and the first values of the header's phis
//                 __ebb_run_loop(step, record)
//                 switch on the record's exit, and load the values that leave the loop there
//
// So the record is memory like any other: snapshots hold it, and its mirror holds the adjoints.
//
// An exception leaves the step too, and the runtime keeps it. The function throws it again where
// the loop stood, so that its landing pads stay as they are. That rules out CodeExtractor, which
// wants each pad with its invokes.
//
//===----------------------------------------------------------------------===//

#include "checkpoint/pass/Rewrites.h"
#include "core/support/Diagnostics.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace ebb::checkpoint {
namespace {

bool isMarker(const Instruction &I) { return markerOf(I) != abi::Marker::None; }

/// Whether a value is, or is taken from, what a landing pad yields.
bool isCaught(Value *V, SmallPtrSetImpl<Value *> &Seen) {
  if (!isa<PHINode, SelectInst, ExtractValueInst, InsertValueInst>(V) || !Seen.insert(V).second)
    return isa<LandingPadInst>(V);
  return any_of(cast<User>(V)->operands(), [&](Value *Operand) { return isCaught(Operand, Seen); });
}

/// Emits how many more times a loop will come to a test, if that compares a counter with a bound.
/// The bound may change, so this is only a forecast.
Value *maybeEmitRemaining(BranchInst &Test, Loop &L, ScalarEvolution &Evolution) {
  auto *Compare = dyn_cast<ICmpInst>(Test.getCondition());
  if (!Compare || !Compare->getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  ICmpInst::Predicate GoesOn =
      L.contains(Test.getSuccessor(0)) ? Compare->getPredicate() : Compare->getInversePredicate();
  for (unsigned Side : {0, 1}) {
    const auto *Counter = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Compare->getOperand(Side)));
    if (!Counter || Counter->getLoop() != &L || !isa<SCEVConstant>(Counter->getOperand(1)))
      continue;
    APInt Step = cast<SCEVConstant>(Counter->getOperand(1))->getAPInt().sextOrTrunc(64);
    if (Step.isZero())
      continue;
    IRBuilder<> B(&Test);
    auto Widened = [&](unsigned Operand) {
      return B.CreateIntCast(Compare->getOperand(Operand), B.getInt64Ty(), !Compare->isUnsigned());
    };
    Value *Gap = B.CreateSub(Widened(1 - Side), Widened(Side));
    APInt Rounding = ICmpInst::isTrueWhenEqual(GoesOn) ? Step : Step - (Step.isNegative() ? -1 : 1);
    return B.CreateSDiv(B.CreateAdd(Gap, B.getInt(Rounding)), B.getInt(Step));
  }
  return nullptr;
}

bool isIndexArithmetic(const Instruction &I) {
  return isa<GetElementPtrInst, SExtInst, ZExtInst, OverflowingBinaryOperator>(I);
}

class Outliner {
public:
  Outliner(Loop &L, LoopAnalyses &Analyses)
      : L(L), Analyses(Analyses), F(*L.getHeader()->getParent()), Context(F.getContext()),
        Record(new AllocaInst(Type::getInt8Ty(Context), 0, "loop", F.front().begin())) {}

  void run() {
    formLCSSARecursively(L, Analyses.Dominators, &Analyses.Loops, &Analyses.Evolution);
    rotate();
    if (any_of(L.blocks(), [&](BasicBlock *Block) { return holdsOwnFixedPoint(*Block); }))
      overruleSkips(L, Analyses);
    Start = L.getLoopPreheader()->getTerminator();
    Place = L.getStartLoc();
    Region.insert(L.block_begin(), L.block_end());
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);

    abi::LoopKind Kind =
        replaceMarkers() ? classifyFixedPoint(L, Analyses.Dominators) : abi::LoopKind::Checkpointed;
    forecastLength();
    if (Kind != abi::LoopKind::Checkpointed)
      overruleExits(L, Analyses.Loops, emitIsForced());
    SmallVector<BasicBlock *> Continuations;
    for (BasicBlock *Exit : Exits)
      Continuations.push_back(cutExit(*Exit, Continuations.size() + 1));
    cutBackedge(Kind);
    repeatIndexArithmetic();
    passInputs();
    Record->setAllocatedType(ArrayType::get(Type::getInt8Ty(Context), RecordSize));
    Record->setAlignment(RecordAlignment);
    emitRun(createStep(), Kind, Continuations);
  }

private:
  /// Which way the last step left the loop. Zero is an exception that no landing pad saw.
  static constexpr size_t ExitField = sizeof(abi::LoopHeader), FirstField = ExitField + 8;

  Value *field(IRBuilderBase &B, size_t Offset) {
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Record, Offset);
  }

  size_t addField(Type *T) {
    Align Alignment = F.getDataLayout().getPrefTypeAlign(T);
    RecordAlignment = std::max(RecordAlignment, Alignment);
    size_t Offset = alignTo(RecordSize, Alignment);
    RecordSize = Offset + F.getDataLayout().getTypeAllocSize(T);
    return Offset;
  }

  void store(Value *V, size_t Offset, Instruction *Before) {
    IRBuilder<> B(Before);
    B.CreateStore(V, field(B, Offset));
  }

  Value *load(Value &Like, size_t Offset, Instruction *Before) {
    IRBuilder<> B(Before);
    return B.CreateLoad(Like.getType(), field(B, Offset), Like.getName());
  }

  FunctionCallee declareRethrow() const {
    FunctionCallee Rethrow = EBB_DECLARE(*F.getParent(), __ebb_rethrow_from_loop);
    cast<Function>(Rethrow.getCallee())->setDoesNotReturn();
    return Rethrow;
  }

  /// Moves a test at the top to the bottom, so that there is no last step that only tests.
  void rotate() {
    constexpr unsigned LongestTest = 100;
    TargetTransformInfo AnyTarget(F.getDataLayout());
    if (none_of(*L.getHeader(), isMarker))
      LoopRotation(&L, &Analyses.Loops, &AnyTarget, &Analyses.Assumptions, &Analyses.Dominators,
                   &Analyses.Evolution, nullptr, SimplifyQuery(F.getDataLayout()),
                   /*RotationOnly=*/true, LongestTest, /*IsUtilMode=*/false);
  }

  bool holdsOwnFixedPoint(const BasicBlock &Block) const {
    return Analyses.Loops.getLoopFor(&Block) == &L && any_of(Block, [](const Instruction &I) {
             return markerOf(I) == abi::Marker::FixedPoint;
           });
  }

  /// Returns whether one of them is ebb_fixed_point.
  bool replaceMarkers() {
    bool AnyFixedPoint = false;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : make_early_inc_range(*Block)) {
        if (!isMarker(I) || Analyses.Loops.getLoopFor(Block) != &L)
          continue;
        IRBuilder<> B(&I);
        Value *Argument = I.getOperand(0);
        store(B.getInt64(int64_t(markerOf(I))), offsetof(abi::LoopHeader, marker), &I);
        if (markerOf(I) == abi::Marker::FixedPoint) {
          if (calleeName(I) != FixedPointAhead)
            store(Argument, offsetof(abi::LoopHeader, tolerance), &I);
          AnyFixedPoint = true;
        } else {
          store(B.CreateSExt(Argument, B.getInt64Ty()), offsetof(abi::LoopHeader, count), &I);
        }
        Place = I.getDebugLoc();
        I.eraseFromParent();
      }
    return AnyFixedPoint;
  }

  Value *emitIsForced() {
    IRBuilder<> B(L.getHeader(), L.getHeader()->getFirstInsertionPt());
    return B.CreateIsNotNull(
        B.CreateLoad(B.getInt64Ty(), field(B, offsetof(abi::LoopHeader, forced))), "forced");
  }

  /// A loop that may also end early is better planned as one of unknown length.
  void forecastLength() {
    SmallVector<Loop::Edge> Edges;
    L.getExitEdges(Edges);
    erase_if(Edges, [](Loop::Edge Edge) { return isAbnormalExit(*Edge.second); });
    if (Edges.size() != 1 || !Analyses.Dominators.dominates(Edges[0].first, L.getLoopLatch()))
      return;
    if (auto *Test = dyn_cast<BranchInst>(Edges[0].first->getTerminator()))
      if (Value *Remaining = maybeEmitRemaining(*Test, L, Analyses.Evolution))
        store(Remaining, offsetof(abi::LoopHeader, remaining), Test);
  }

  /// Ends the step at the top of an exit block. Returns where the function goes on.
  BasicBlock *cutExit(BasicBlock &Exit, uint64_t Number) {
    BasicBlock *Rest = Exit.splitBasicBlock(Exit.getFirstInsertionPt(), "loop.exit");
    Region.insert(&Exit);
    Instruction *End = Exit.getTerminator(), *Resumption = &Rest->front();
    SmallPtrSet<Value *, 8> Seen;
    if (any_of(Exit.phis(), [&](PHINode &Output) { return isCaught(&Output, Seen); }))
      emitStop(*End, "an exception leaves a marked loop from a `try` whose other handlers stay in "
                     "the loop. Catch it within the loop, or move the `try` into a function.");
    for (PHINode &Output : Exit.phis()) {
      size_t Offset = addField(Output.getType());
      Output.replaceAllUsesWith(load(Output, Offset, Resumption));
      store(&Output, Offset, End);
    }
    IRBuilder<> B(End);
    store(B.getInt64(Number), ExitField, End);
    LandingPadInst *Pad = Exit.getLandingPadInst();
    if (Pad)
      Rest = &movePad(*Pad, *Rest, B);
    else
      B.CreateRet(B.getInt32(0));
    End->eraseFromParent();
    return Rest;
  }

  /// Leaves a pad in the step that lets the exception go on. Returns the block that rethrows it.
  BasicBlock &movePad(LandingPadInst &Pad, BasicBlock &Rest, IRBuilderBase &AtEnd) {
    IRBuilder<> B(&Pad);
    LandingPadInst *Cleanup = B.CreateLandingPad(Pad.getType(), 0);
    Cleanup->setCleanup(true);
    AtEnd.CreateResume(Cleanup);
    Pad.moveBefore(&Rest.front());
    BasicBlock *Never = BasicBlock::Create(Context, "", &F);
    BasicBlock *Rethrow = BasicBlock::Create(Context, "loop.rethrow", &F, &Rest);
    B.SetInsertPoint(Rethrow);
    B.CreateInvoke(declareRethrow(), Never, &Rest);
    B.SetInsertPoint(Never);
    B.CreateUnreachable();
    return *Rethrow;
  }

  /// Returns a place ahead of another, which a step passes if it is the first or the condition
  /// holds.
  Instruction *onlyIfFirstOr(Value *Condition, Instruction *Before) {
    IRBuilder<> B(Entry->getTerminator());
    Value *First =
        B.CreateIsNull(B.CreateLoad(B.getInt64Ty(), field(B, offsetof(abi::LoopHeader, marker))));
    B.SetInsertPoint(Before);
    Instruction *Within = SplitBlockAndInsertIfThen(B.CreateOr(First, Condition), Before, false);
    Region.insert(Within->getParent());
    Region.insert(Before->getParent());
    return Within;
  }

  void cutBackedge(abi::LoopKind Kind) {
    BasicBlock *Header = L.getHeader(), *Latch = L.getLoopLatch();
    Entry = BasicBlock::Create(Context, "entry", &F, Header);
    BasicBlock *Next = BasicBlock::Create(Context, "next", &F);
    Region.insert(Entry);
    Region.insert(Next);
    Instruction *Begin = BranchInst::Create(Header, Entry);
    Instruction *End =
        ReturnInst::Create(Context, ConstantInt::get(Type::getInt32Ty(Context), 1), Next);
    for (PHINode &Carried : make_early_inc_range(Header->phis())) {
      size_t Offset = addField(Carried.getType());
      store(Carried.getIncomingValueForBlock(Start->getParent()), Offset, Start);
      Value *Following = Carried.getIncomingValueForBlock(Latch);
      Value *Renewed =
          Kind == abi::LoopKind::Checkpointed ? nullptr : maybeEmitIsRenewed(Carried, Following);
      store(Following, Offset, Renewed ? onlyIfFirstOr(Renewed, End) : End);
      Carried.replaceAllUsesWith(load(Carried, Offset, Begin));
      Carried.eraseFromParent();
    }
    Latch->getTerminator()->replaceSuccessorWith(Header, Next);
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  }

  bool isInside(User *U) const {
    return isa<Instruction>(U) && Region.contains(cast<Instruction>(U)->getParent());
  }

  /// Whether an object's life begins anew in each step, so that it is no state.
  bool belongsToStep(AllocaInst &Object) const {
    auto IsBirth = [](User *U) {
      return isa<IntrinsicInst>(U) &&
             cast<IntrinsicInst>(U)->getIntrinsicID() == Intrinsic::lifetime_start;
    };
    return Object.isStaticAlloca() && any_of(Object.users(), IsBirth) &&
           all_of(Object.users(), [&](User *U) { return isInside(U); });
  }

  /// The optimiser has moved addresses and bounds out of the loop. From the record they would come
  /// as unrelated numbers, and loop versioning could not tell two fields of a struct, or two rows
  /// of an array. So the step works them out again.
  void repeatIndexArithmetic() {
    DenseMap<Instruction *, Instruction *> Copies;
    for (BasicBlock *Block : Region)
      for (Instruction &I : *Block)
        for (Use &Operand : I.operands())
          Operand = withinStep(Operand, Copies);
  }

  Value *withinStep(Value *V, DenseMap<Instruction *, Instruction *> &Copies) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || isInside(I) || !isIndexArithmetic(*I))
      return V;
    if (Instruction *Known = Copies.lookup(I))
      return Known;
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand = withinStep(Operand, Copies);
    Copy->insertBefore(Entry->getTerminator());
    return Copies[I] = Copy;
  }

  void passInputs() {
    SetVector<Value *> Inputs;
    for (BasicBlock *Block : Region)
      for (Instruction &I : *Block)
        for (Value *Operand : I.operands())
          if (isa<Argument>(Operand) ||
              (isa<Instruction>(Operand) && Operand != Record && !isInside(cast<User>(Operand))))
            Inputs.insert(Operand);
    for (Value *Input : Inputs) {
      if (auto *Object = dyn_cast<AllocaInst>(Input); Object && belongsToStep(*Object)) {
        Object->moveBefore(&Entry->front());
        continue;
      }
      for (User *U : make_early_inc_range(Input->users()))
        if (cast<Instruction>(U)->isLifetimeStartOrEnd())
          cast<Instruction>(U)->eraseFromParent();
      size_t Offset = addField(Input->getType());
      Input->replaceUsesWithIf(load(*Input, Offset, &Entry->front()),
                               [&](Use &U) { return isInside(U.getUser()); });
      store(Input, Offset, Start);
    }
  }

  Function &createStep() {
    auto *StepType = FunctionType::get(Type::getInt32Ty(Context), {Record->getType()}, false);
    Function &Step = *Function::Create(StepType, GlobalValue::InternalLinkage,
                                       F.getName() + ".step", F.getParent());
    copyTargetAttributes(F, Step);
    for (Attribute::AttrKind Kept : {Attribute::NoUnwind, Attribute::StrictFP})
      if (F.hasFnAttribute(Kept))
        Step.addFnAttr(Kept);
    if (F.hasPersonalityFn())
      Step.setPersonalityFn(F.getPersonalityFn());
    Record->replaceUsesWithIf(Step.getArg(0), [&](Use &U) { return isInside(U.getUser()); });
    Step.splice(Step.end(), &F, Entry->getIterator());
    for (BasicBlock &Block : make_early_inc_range(F))
      if (Region.contains(&Block))
        Step.splice(Step.end(), &F, Block.getIterator());
    if (DISubprogram *Source = F.getSubprogram())
      moveLocations(Step, *Source);
    return Step;
  }

  void moveLocations(Function &Step, DISubprogram &Source) {
    DISubprogram *Own = MDNode::replaceWithDistinct(Source.clone());
    Own->replaceRetainedNodes(MDTuple::get(Context, {}));
    Step.setSubprogram(Own);
    DenseMap<const MDNode *, MDNode *> Moved;
    auto Move = [&](const DebugLoc &Location) {
      return DebugLoc::replaceInlinedAtSubprogram(Location, *Own, Context, Moved);
    };
    for (Instruction &I : instructions(Step)) {
      if (I.getDebugLoc())
        I.setDebugLoc(Move(I.getDebugLoc()));
      updateLoopMetadataDebugLocations(I, [&](Metadata *Node) -> Metadata * {
        return isa_and_present<DILocation>(Node) ? Move(cast<DILocation>(Node)).get() : Node;
      });
    }
  }

  void emitRun(Function &Step, abi::LoopKind Kind, ArrayRef<BasicBlock *> Continuations) {
    IRBuilder<> B(Start);
    B.SetCurrentDebugLocation(Place);
    B.CreateMemSet(Record, B.getInt8(0), FirstField, RecordAlignment);
    Step.addFnAttr(StepAttribute);
    EBB_EMIT(B, __ebb_run_loop, &Step, Record, B.getInt32(to_underlying(Kind)));
    BasicBlock *Thrown = BasicBlock::Create(Context, "loop.thrown", &F);
    SwitchInst *Switch = B.CreateSwitch(B.CreateLoad(B.getInt64Ty(), field(B, ExitField)), Thrown);
    for (auto [Index, Continuation] : enumerate(Continuations))
      Switch->addCase(B.getInt64(Index + 1), Continuation);
    Start->eraseFromParent();
    B.SetInsertPoint(Thrown);
    if (!F.doesNotThrow())
      B.CreateCall(declareRethrow());
    B.CreateUnreachable();
  }

  Loop &L;
  LoopAnalyses &Analyses;
  Function &F;
  LLVMContext &Context;
  AllocaInst *Record;
  size_t RecordSize = FirstField;
  Align RecordAlignment{alignof(abi::LoopHeader)};
  /// The blocks of the step, and its first.
  SetVector<BasicBlock *> Region;
  BasicBlock *Entry = nullptr;
  /// The branch into the loop.
  Instruction *Start = nullptr;
  DebugLoc Place;
};

/// The loops within it are outlined later, from the step.
Loop *findOutermostMarkedLoop(const LoopInfo &Info, function_ref<bool(const Instruction &)> Marks) {
  for (Loop *L : Info.getLoopsInPreorder())
    for (BasicBlock *Block : L->blocks())
      if (Info.getLoopFor(Block) == L && any_of(*Block, Marks))
        return L;
  return nullptr;
}

bool growsStack(const BasicBlock *Block) {
  return any_of(*Block, [](const Instruction &I) { return isa<AllocaInst>(I); });
}

} // namespace

bool outlineMarkedLoops(Function &F, Loops Which) {
  auto Marks = [&](const Instruction &I) {
    return Which == Loops::All ? isMarker(I) : markerOf(I) == abi::Marker::FixedPoint;
  };
  bool Changed = false;
  while (any_of(instructions(F), Marks)) {
    LoopAnalyses Analyses(F);
    Loop *L = findOutermostMarkedLoop(Analyses.Loops, Marks);
    if (!L)
      break;
    assert(L->isLoopSimplifyForm() && "clones have no computed gotos");
    Changed = true;
    // The code after a `break` may use an array of the body's, which must outlive the step.
    if (any_of(L->blocks(), growsStack))
      moveToHeap(F, Objects::Dynamic);
    else
      Outliner(*L, Analyses).run();
  }
  return Changed;
}

} // namespace ebb::checkpoint
