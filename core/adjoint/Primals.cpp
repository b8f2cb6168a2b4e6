//===- Primals.cpp - Primal values, in the reverse sweep ------------------===//

#include "core/adjoint/Primals.h"

#include "core/rules/Math.h"
#include "core/shadow/AliasScopes.h"
#include "core/shadow/Mirror.h"
#include "core/support/Runtime.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace ebb {

Primals::Primals(const Plan &ThePlan, const TapeLayout &Layout, Function &Reverse, IRBuilderBase &B)
    : ThePlan(ThePlan), Layout(Layout), Reverse(Reverse), B(B) {
  if (DISubprogram *Source = ThePlan.Primal.Body->getSubprogram()) {
    DISubprogram *Own = MDNode::replaceWithDistinct(Source->clone());
    Own->replaceRetainedNodes({});
    Reverse.setSubprogram(Own);
    B.SetCurrentDebugLocation(DILocation::get(B.getContext(), Own->getLine(), 0, Own));
  }
  for (const auto &[L, Counted] : ThePlan.LoopPlans) {
    States[L] = {createVariable(B.getInt64Ty()), createVariable(B.getPtrTy()),
                 Counted.SingleExit
                     ? BasicBlock::Create(B.getContext(), L->getName() + ".enter", &Reverse)
                     : nullptr,
                 createVariable(B.getInt64Ty()), createVariable(B.getInt64Ty())};
    for (const BasicBlock *Arm : Counted.SparseArms)
      ArmFrames[Arm] = createVariable(B.getPtrTy());
    if (Counted.Replay)
      ReplayFrames[L->getHeader()] =
          IRBuilder<>(&Reverse.getEntryBlock().front())
              .CreateAlloca(ArrayType::get(B.getInt8Ty(), Layout.frameSize(L->getHeader())));
  }
}

AllocaInst *Primals::createVariable(Type *T) {
  IRBuilder<> Entry(&Reverse.getEntryBlock(), Reverse.getEntryBlock().begin());
  AllocaInst *Variable = Entry.CreateAlloca(T);
  Entry.CreateStore(Constant::getNullValue(T), Variable);
  return Variable;
}

Value *Primals::read(AllocaInst *Variable) {
  return B.CreateLoad(Variable->getAllocatedType(), Variable);
}

void Primals::moveTo(BasicBlock *Block, const Loop *NewScope) {
  B.SetInsertPoint(Block);
  if (Instruction *End = Block->getTerminator()) {
    DebugLoc Kept = B.getCurrentDebugLocation();
    B.SetInsertPoint(End);
    B.SetCurrentDebugLocation(Kept);
  }
  Scope = NewScope;
}

void Primals::locateAt(const Instruction &I) {
  if (DISubprogram *Own = Reverse.getSubprogram(); Own && I.getDebugLoc())
    B.SetCurrentDebugLocation(
        DebugLoc::replaceInlinedAtSubprogram(I.getDebugLoc(), *Own, B.getContext(), Locations));
}

Value *Primals::get(Value *V) {
  if (!V || isa<Constant>(V))
    return V;
  const Loop *Outermost = nullptr, *Home = ThePlan.scopeOf(V);
  for (const Loop *L = Scope; L && !(Home && L->contains(Home)); L = L->getParentLoop())
    if (entryOf(*L))
      Outermost = L;
  IRBuilderBase::InsertPointGuard KeepPosition(B);
  SaveAndRestore KeepScope(Scope);
  if (Outermost)
    moveTo(entryOf(*Outermost), Outermost->getParentLoop());
  if (Value *Earlier = Known.lookup({B.GetInsertBlock(), V}))
    return Earlier;
  Value *Emitted = emit(V);
  return Known[{B.GetInsertBlock(), V}] = Emitted;
}

Value *Primals::emit(Value *V) {
  if (ThePlan.Taped.contains(V))
    return load({V, TapeLayout::ValueOf});
  if (ThePlan.isCounter(V))
    return read(States[ThePlan.scopeOf(V)].Iteration);
  if (Value *Form = ThePlan.ClosedForms.lookup(V))
    return get(Form);
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    Value *Copy = ThePlan.Reloads.lookup(V), *Pointer = Load->getPointerOperand();
    Align Alignment = std::min(Load->getAlign(), Align(abi::TapeAlignment));
    LoadInst *Again = B.CreateAlignedLoad(
        Load->getType(), Copy ? shift(Pointer, get(Copy)) : get(Pointer), Alignment);
    Copy || !isProgramAccess(*Load) ? markTapeAccess(*Again) : markProgramAccess(*Again);
    return Again;
  }
  Instruction *Again = cast<Instruction>(V)->clone();
  for (Use &Operand : Again->operands())
    Operand = get(Operand);
  Again->dropUnknownNonDebugMetadata(LLVMContext::MD_fpmath);
  if (isa<FPMathOperator>(Again))
    Again->dropPoisonGeneratingFlags();
  if (auto *Call = dyn_cast<CallBase>(Again); Call && isMathCall(*Call))
    makePure(*Call);
  Again->setDebugLoc(B.getCurrentDebugLocation());
  return B.Insert(Again);
}

TapeLayout::Cursor Primals::cursorOf(TapeLayout::Scope Of) {
  if (!Of)
    return {Reverse.getArg(0)};
  if (const auto *Block = dyn_cast<const BasicBlock *>(Of))
    return {ArmFrames.contains(Block) ? read(ArmFrames[Block]) : ReplayFrames[Block]};
  const auto *L = cast<const Loop *>(Of);
  Value *Last = get(planOf(L).Last);
  return {read(States[L].Base), read(States[L].Iteration), Last};
}

Value *Primals::load(TapeLayout::Slot S) {
  return Layout.emitLoad(B, S, cursorOf(Layout.scopeOf(S)));
}

Value *Primals::rebase(Value *Pointer, function_ref<Value *(Value *)> Root) {
  if (ThePlan.Taped.contains(Pointer) && !ThePlan.Locals.objectOf(Pointer))
    return Root(Pointer);
  if (Value *Form = ThePlan.ClosedForms.lookup(Pointer))
    return rebase(Form, Root);
  auto *Element = dyn_cast<GetElementPtrInst>(Pointer);
  if (!Element)
    return Root(Pointer);
  Value *Base = rebase(Element->getPointerOperand(), Root);
  SmallVector<Value *> Indices;
  for (Value *Index : Element->indices())
    Indices.push_back(get(Index));
  return B.CreateGEP(Element->getSourceElementType(), Base, Indices, "", Element->getNoWrapFlags());
}

Value *Primals::shift(Value *Pointer, Value *Offset) {
  return rebase(Pointer, [&](Value *Root) { return Mirror::shift(B, get(Root), Offset); });
}

Value *Primals::byDirection(const Loop &L, Value *InOrder, Value *Backwards) {
  if (Value *Condition = get(planOf(&L).InOrderIf))
    return B.CreateSelect(Condition, InOrder, Backwards);
  return planOf(&L).InOrder ? InOrder : Backwards;
}

void Primals::startLoop(const Loop &L) {
  if (Value *Revision = get(planOf(&L).Revision))
    emitRuntimeCall(B, RuntimeFunction::restore_revision_, {Revision});
  Value *Last = planOf(&L).Last ? get(planOf(&L).Last) : load({&L, TapeLayout::LastOf});
  B.CreateStore(byDirection(L, B.getInt64(0), Last), States[&L].Iteration);
  for (const BasicBlock *Arm : planOf(&L).SparseArms)
    B.CreateStore(load({Arm, TapeLayout::FramesOf}), ArmFrames[Arm]);
  if (!Layout.hasFrame(&L))
    return;
  Value *Frames = load({&L, TapeLayout::FramesOf});
  B.CreateStore(Frames, States[&L].Base);
  // The processor follows the slabs by itself where an outer loop reads them forwards.
  if (planOf(&L).Last && L.isInnermost() && !ThePlan.replayOf(&L) &&
      (L.isOutermost() || !planOf(L.getParentLoop()).InOrderIf))
    emitTapePrefetch(B, Frames);
}

void Primals::leaveBlock(const BasicBlock &Block) {
  if (AllocaInst *Frame = ArmFrames.lookup(&Block))
    B.CreateStore(load({&Block, TapeLayout::LinkOf}), Frame);
}

Value *Primals::isLoopDone(const Loop &L) {
  Value *Final = byDirection(L, get(planOf(&L).Last), B.getInt64(0));
  return B.CreateICmpEQ(read(States[&L].Iteration), Final);
}

void Primals::startStrip(const Loop &L) {
  const LoopPlan &Counted = planOf(&L);
  Value *First = read(States[&L].Iteration), *Further = B.getInt64(Counted.Strip - 1);
  Value *Last = Counted.InOrder
                    ? B.CreateBinaryIntrinsic(Intrinsic::umin, B.CreateNUWAdd(First, Further),
                                              get(Counted.Last))
                    : B.CreateBinaryIntrinsic(Intrinsic::usub_sat, First, Further);
  B.CreateStore(First, States[&L].StripFirst);
  B.CreateStore(Last, States[&L].StripLast);
}

void Primals::rewindStrip(const Loop &L) {
  B.CreateStore(read(States[&L].StripFirst), States[&L].Iteration);
}

Value *Primals::isStripDone(const Loop &L) {
  Value *Iteration = read(States[&L].Iteration);
  return B.CreateICmpEQ(Iteration, read(States[&L].StripLast));
}

Value *Primals::positionInStrip(const Loop &L) {
  Value *Iteration = read(States[&L].Iteration), *First = read(States[&L].StripFirst);
  return planOf(&L).InOrder ? B.CreateNSWSub(Iteration, First) : B.CreateNSWSub(First, Iteration);
}

void Primals::advanceLoop(const Loop &L) {
  if (!planOf(&L).Last && Layout.hasFrame(&L))
    B.CreateStore(load({&L, TapeLayout::LinkOf}), States[&L].Base);
  Value *Step = byDirection(L, B.getInt64(1), B.getInt64(-1));
  B.CreateStore(B.CreateNSWAdd(read(States[&L].Iteration), Step), States[&L].Iteration);
}

} // namespace ebb
