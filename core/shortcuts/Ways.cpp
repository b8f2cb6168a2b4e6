//===- Ways.cpp - The two ways of a choice, as functions ------------------===//

#include "core/shortcuts/Ways.h"

#include "core/normalize/ControlFlow.h"
#include "core/program/Calls.h"
#include "core/program/Program.h"
#include "core/shortcuts/Contents.h"
#include "core/support/Optimizer.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

#include <map>

using namespace llvm;

namespace ebb {
namespace {

/// In instructions, blocks, levels of calls and levels of operands.
constexpr unsigned LargestWay = 3000, LargestRegion = 200, MostCallDepth = 8, MostRedoDepth = 6;

/// Finds the blocks of a region, by sweeping forward from the choice a block or a loop at a time.
class RegionFinder {
public:
  RegionFinder(Region &R, const LoopInfo &Loops)
      : R(R), Start(R.Choice->getParent()), Loops(Loops),
        Live(findLiveBlocks(*Start->getParent())) {
    for (BasicBlock *Block : ReversePostOrderTraversal(Start->getParent()))
      Position.try_emplace(Block, Position.size());
  }

  /// For a short way that only skips ahead. The optimiser may have given the long way exits that
  /// skip further still, and those count as dead ends.
  bool joinAtEndOfSkip(BasicBlock *Short, BasicBlock *Long) {
    R.Blocks.clear();
    for (R.Join = Short;
         R.Join->size() == 1 && R.Join->getSinglePredecessor() && R.Join->getSingleSuccessor();
         R.Join = R.Join->getSingleSuccessor())
      R.Blocks.insert(R.Join);
    Frontier = {{Position[Long], Long}};
    while (!Frontier.empty() && Frontier.begin()->first < Position[R.Join] && !isTooLarge())
      if (Frontier.begin()->first <= Position[Start])
        Frontier.erase(Frontier.begin());
      else
        advance();
    return !Frontier.empty() && Frontier.begin()->second == R.Join && !R.Blocks.contains(R.Join);
  }

  /// For two ways that both do something.
  bool joinAtPostDominator(BasicBlock *Short, BasicBlock *Long) {
    R.Blocks.clear();
    Frontier = {{Position[Short], Short}, {Position[Long], Long}};
    while (Frontier.size() > 1) {
      auto [At, First] = *Frontier.begin();
      if (At <= Position[Start] || isa<ReturnInst>(First->getTerminator()) || isTooLarge())
        return false;
      advance();
    }
    R.Join = Frontier.begin()->second;
    return true;
  }

  bool returnsFrom(const BasicBlock *Block) const { return Live.contains(Block); }

private:
  bool isTooLarge() const { return R.Blocks.size() > LargestRegion; }

  void advance() {
    BasicBlock *First = Frontier.extract(Frontier.begin()).mapped();
    ArrayRef Unit = Loops.isLoopHeader(First) ? Loops.getLoopFor(First)->getBlocks() : First;
    R.Blocks.insert(Unit.begin(), Unit.end());
    for (BasicBlock *Block : Unit)
      for (BasicBlock *Next : successors(Block))
        if (returnsFrom(Next) && !R.Blocks.contains(Next))
          Frontier[Position[Next]] = Next;
  }

  Region &R;
  BasicBlock *Start;
  const LoopInfo &Loops;
  BlockSet Live;
  /// In reverse post-order.
  DenseMap<const BasicBlock *, unsigned> Position;
  std::map<unsigned, BasicBlock *> Frontier;
};

/// Ends each path that does not return as soon as that is sure.
void cutDeadEnds(Function &F) {
  BlockSet Live = findLiveBlocks(F);
  for (CallBase *Call : callsIn(F))
    if (auto *Invoke = dyn_cast<InvokeInst>(Call);
        Invoke && !Live.contains(Invoke->getUnwindDest()))
      changeToCall(Invoke);
  for (BasicBlock &Block : F)
    if (!Live.contains(&Block))
      changeToUnreachable(&*Block.getFirstNonPHIIt());
  removeUnreachableBlocks(F);
}

bool inlineCallees(Function &F, const Program &P) {
  for (unsigned Depth = 0; Depth != MostCallDepth; ++Depth) {
    cutDeadEnds(F);
    SmallVector<CallBase *> Calls = callsIn(F);
    erase_if(Calls, [&](CallBase *Call) { return !P.cloneCalledBy(*Call); });
    if (Calls.empty())
      return true;
    for (CallBase *Call : Calls) {
      InlineFunctionInfo Info;
      if (F.getInstructionCount() + Call->getCalledFunction()->getInstructionCount() > LargestWay ||
          !InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess())
        return false;
    }
  }
  return false;
}

/// Whether the instruction does no harm on any data, provided that its addresses and its
/// divisor are valid.
bool isTame(const Instruction &I) {
  if (isa<LoadInst, StoreInst, MemIntrinsic>(I))
    return !I.isVolatile() && !I.isAtomic();
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return Call->doesNotAccessMemory() && Call->willReturn() && !Call->isInlineAsm();
  if (const auto *Slot = dyn_cast<AllocaInst>(&I))
    return Slot->isStaticAlloca();
  return isa<PHINode, BranchInst, SwitchInst, ReturnInst, UnreachableInst>(I) ||
         (I.isIntDivRem() && I.getType()->isIntegerTy()) || isSafeToSpeculativelyExecute(&I);
}

bool isTame(Function &F, Optimizer &Opt) {
  return all_of(instructions(F), [](Instruction &I) { return isTame(I); }) &&
         none_of(Opt.get<LoopAnalysis>(F).getLoopsInPreorder(), [&](Loop *L) {
           return isa<SCEVCouldNotCompute>(
               Opt.get<ScalarEvolutionAnalysis>(F).getSymbolicMaxBackedgeTakenCount(L));
         });
}

} // namespace

void EraseFunction::operator()(Function *F) const {
  Opt->forget(*F);
  F->eraseFromParent();
}

std::optional<Region> Region::find(Instruction &Choice, bool ShortWhen, Optimizer &Opt) {
  Region R = {&Choice};
  if (isa<SelectInst>(Choice))
    return R;
  RegionFinder Finder(R, Opt.get<LoopAnalysis>(*Choice.getFunction()));
  BasicBlock *Short = Choice.getSuccessor(!ShortWhen), *Long = Choice.getSuccessor(ShortWhen);
  if (Short == Long || !Finder.returnsFrom(Short) || !Finder.returnsFrom(Long) ||
      (!Finder.joinAtEndOfSkip(Short, Long) && !Finder.joinAtPostDominator(Short, Long)))
    return std::nullopt;
  findContents(R, Opt.get<AAManager>(*Choice.getFunction()));
  return R;
}

WayCopier::WayCopier(const Region &R, ArrayRef<Equality> Equalities, const Program &P,
                     Optimizer &Opt)
    : R(R), P(P), Opt(Opt) {
  for (const Equality &Each : Equalities)
    Variables.push_back(Each.Variable);
  auto RequireIncoming = [&](PHINode &Phi) {
    for (auto [From, Incoming] : zip(Phi.blocks(), Phi.incoming_values()))
      if (From == R.Choice->getParent() || R.Blocks.contains(From))
        require(Incoming);
  };
  for (BasicBlock *Block : R.Blocks) {
    for_each(Block->phis(), RequireIncoming);
    for (Instruction &I : make_range(Block->getFirstNonPHIIt(), Block->end()))
      for (Value *Operand : I.operands())
        require(Operand);
  }
  if (R.Join)
    for_each(R.Join->phis(), RequireIncoming);
  else
    for (Value *Operand : drop_begin(R.Choice->operands()))
      require(Operand);
  for (auto [Address, Held] : R.Contents)
    if (Arguments.contains(Address))
      require(Held);
  for (const Equality &Each : Equalities)
    if (Arguments.contains(Each.Variable))
      require(Each.Special);
}

void WayCopier::require(Value *V, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(V);
  if (I ? R.Blocks.contains(I->getParent()) || Redone.contains(I) : !isa<Argument>(V))
    return;
  if (Arguments.contains(V) || is_contained(Variables, V) || !isRedone(V, Depth)) {
    Arguments.insert(V);
    return;
  }
  for (Value *Operand : I->operands())
    require(Operand, Depth + 1);
  Redone.insert(I);
}

/// A stack object that serves this region alone need not look the same after both ways.
bool WayCopier::isTemporary(Value *V) const {
  auto *Slot = dyn_cast<AllocaInst>(V);
  auto IsInside = [&](User *U) { return R.Blocks.contains(cast<Instruction>(U)->getParent()); };
  return Slot && Slot->isStaticAlloca() && all_of(Slot->users(), IsInside) &&
         any_of(Slot->users(), [&](User *U) {
           return isa<LifetimeIntrinsic>(U) ||
                  (isa<StoreInst>(U) && getLoadStoreType(U) == Slot->getAllocatedType());
         });
}

bool WayCopier::isRedone(Value *V, unsigned Depth) const {
  auto *I = dyn_cast<Instruction>(V);
  if (isTemporary(V))
    return true;
  if (!I || Depth == MostRedoDepth || isa<PHINode, AllocaInst>(I) || I->mayReadOrWriteMemory() ||
      !isTame(*I) || (isa<CallBase>(I) && P.cloneCalledBy(*cast<CallBase>(I))))
    return false;
  // Arithmetic with one use may have been moved here from one of the ways.
  return (Depth == 0 && I->hasOneUse() && I->getType()->isFPOrFPVectorTy()) ||
         any_of(I->operands(), [&](Value *Operand) {
           return is_contained(Variables, Operand) || isRedone(Operand, Depth + 1);
         });
}

Value *WayCopier::counterpart(Value *V, Function &Copy) const {
  if (const auto *At = find(Arguments, V); At != Arguments.end())
    return Copy.getArg(At - Arguments.begin());
  return isa<Constant>(V) ? V : nullptr;
}

void WayCopier::copyBlocks(Function &F, bool Truth) const {
  ValueToValueMapTy Copies;
  for (auto [Original, Parameter] : zip(Arguments, F.args()))
    Copies[Original] = &Parameter;
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  for (Instruction *I : Redone)
    Copies[I] = B.Insert(I->clone());
  SmallVector<Value *> Results = {B.getTrue()};
  if (!R.Join) {
    Results.push_back(R.Choice->getOperand(Truth ? 1 : 2));
  } else {
    BasicBlock *Entry = B.GetInsertBlock(), *First = R.Choice->getSuccessor(!Truth);
    B.CreateBr(First);
    B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &F));
    Copies[R.Choice->getParent()] = Entry;
    Copies[R.Join] = B.GetInsertBlock();
    for (PHINode &Phi : R.Join->phis())
      Results.push_back(B.Insert(Phi.clone()));
    for (BasicBlock *Block : R.Blocks)
      Copies[Block] = CloneBasicBlock(Block, Copies, "", &F);
    auto *DeadEnd = BasicBlock::Create(F.getContext(), "", &F);
    IRBuilder<>(DeadEnd).CreateUnreachable();
    for (BasicBlock *Block : R.Blocks)
      for (BasicBlock *Next : successors(Block))
        Copies.insert({Next, DeadEnd});
    for (Instruction &I : instructions(F))
      if (auto *Phi = dyn_cast<PHINode>(&I))
        Phi->removeIncomingValueIf(
            [&](unsigned Index) {
              BasicBlock *From = Phi->getIncomingBlock(Index);
              return From == R.Choice->getParent() ? Phi->getParent() != Copies[First]
                                                   : !R.Blocks.contains(From);
            },
            /*DeletePHIIfEmpty=*/false);
  }
  B.CreateAggregateRet(Results.data(), Results.size());
  for (Instruction &I : instructions(F)) {
    I.setMetadata(LLVMContext::MD_loop, nullptr);
    RemapInstruction(&I, Copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
  }
}

ScratchFunction WayCopier::copy(bool Truth) const {
  Function &Parent = *R.Choice->getFunction();
  LLVMContext &Context = Parent.getContext();
  SmallVector<Type *> Parameters, Fields = {Type::getInt1Ty(Context)};
  for (Value *Argument : Arguments)
    Parameters.push_back(Argument->getType());
  if (R.Join)
    for (PHINode &Phi : R.Join->phis())
      Fields.push_back(Phi.getType());
  else
    Fields.push_back(R.Choice->getType());
  ScratchFunction F(
      Function::Create(FunctionType::get(StructType::get(Context, Fields), Parameters, false),
                       GlobalValue::InternalLinkage, Parent.getName() + ".way", Parent.getParent()),
      {&Opt});
  copyTargetAttributes(Parent, *F);
  copyBlocks(*F, Truth);
  if (!inlineCallees(*F, P))
    return nullptr;
  for (CallBase *Call : callsIn(*F))
    if (auto *Hint = dyn_cast<IntrinsicInst>(Call);
        Hint && Hint->isAssumeLikeIntrinsic() && Hint->use_empty())
      Hint->eraseFromParent();
  Opt.promote(*F);
  Opt.canonicalizeLoops(*F);
  return isTame(*F, Opt) ? std::move(F) : nullptr;
}

} // namespace ebb
