//===- ControlFlow.cpp - Flow that can be walked backwards ----------------===//

#include "core/normalize/ControlFlow.h"

#include "core/normalize/EarlyExits.h"
#include "core/program/Calls.h"
#include "core/program/Program.h"
#include "core/rules/Math.h"
#include "core/support/Optimizer.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {

ReturnInst *findReturn(Function &F) {
  for (BasicBlock &Block : F)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      return Return;
  return nullptr;
}

Instruction *placeAfter(Instruction &I) { return &**I.getInsertionPointAfterDef(); }

BlockSet findLiveBlocks(const Function &F) {
  df_iterator_default_set<const BasicBlock *> Seen;
  BlockSet Live;
  for (const BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      for (const BasicBlock *Earlier : inverse_depth_first_ext(&Block, Seen))
        Live.insert(Earlier);
  return Live;
}

std::pair<BasicBlock *, BasicBlock *> onlyLiveExit(const Loop &L, const BlockSet &Live) {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  erase_if(Exits, [&](Loop::Edge Exit) { return !Live.contains(Exit.second); });
  return Exits.size() == 1 ? Exits.front() : Loop::Edge();
}

void cutEdge(BasicBlock &From, BasicBlock &To) {
  Instruction *Branch = From.getTerminator();
  BasicBlock *Other = Branch->getSuccessor(Branch->getSuccessor(0) == &To);
  To.removePredecessor(&From, /*KeepOneInputPHIs=*/true);
  ReplaceInstWithInst(Branch, BranchInst::Create(Other));
}

bool isHarmless(const Instruction &I) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    return Intrinsic->isAssumeLikeIntrinsic() || Intrinsic->doesNotAccessMemory();
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return isMathCall(*Call) || isReport(I);
  return !I.mayReadOrWriteMemory() && !isa<AllocaInst>(I);
}

bool readsReals(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(*Block, [](const Instruction &I) {
      return isa<LoadInst>(I) && I.getType()->isFPOrFPVectorTy();
    });
  });
}

BasicBlock *copyLoop(Loop &TheLoop, ValueToValueMapTy &VMap, StringRef Suffix) {
  Function *F = TheLoop.getHeader()->getParent();
  BasicBlock *Preheader = BasicBlock::Create(F->getContext(), Suffix.drop_front(), F);
  VMap[TheLoop.getLoopPreheader()] = Preheader;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : TheLoop.blocks())
    VMap[Block] = Blocks.emplace_back(CloneBasicBlock(Block, VMap, Suffix, F));
  remapInstructionsInBlocks(Blocks, VMap);
  BranchInst::Create(Blocks.front(), Preheader);
  SmallVector<Loop::Edge> Exits;
  TheLoop.getExitEdges(Exits);
  for (auto [From, To] : Exits)
    for (PHINode &Phi : To->phis()) {
      Value *Incoming = Phi.getIncomingValueForBlock(From);
      Value *Cloned = VMap.lookup(Incoming);
      Phi.addIncoming(Cloned ? Cloned : Incoming, cast<BasicBlock>(VMap[From]));
    }
  return Preheader;
}

/// The clones that an exception may leave on its way to a handler that returns, with the
/// personality of that handler.
static DenseMap<const Clone *, Constant *> findUnwoundClones(const Program &P) {
  DenseMap<const Clone *, Constant *> Unwound;
  for (const Clone &Catcher : P.clones()) {
    SmallVector<const Clone *> Pending;
    BlockSet Live = findLiveBlocks(*Catcher.Body);
    for (BasicBlock &Block : *Catcher.Body) {
      auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator());
      if (!Invoke || !Live.contains(Invoke->getUnwindDest()))
        continue;
      if (const Clone *Callee = P.cloneCalledBy(*Invoke))
        Pending.push_back(Callee);
      else
        copy_if(Catcher.Callees, std::back_inserter(Pending), [](Clone *C) { return C->EntryOf; });
    }
    while (!Pending.empty())
      if (const Clone *C = Pending.pop_back_val();
          Unwound.try_emplace(C, Catcher.Body->getPersonalityFn()).second)
        append_range(Pending, C->Callees);
  }
  return Unwound;
}

static Type *exceptionType(LLVMContext &Context) {
  return StructType::get(PointerType::getUnqual(Context), Type::getInt32Ty(Context));
}

/// Makes each way that an exception can leave the function end in a resume.
static void exposeUnwinding(Function &F, Constant *Personality) {
  SmallVector<CallInst *> Throwing;
  for (Instruction &I : instructions(F))
    if (auto *Pad = dyn_cast<LandingPadInst>(&I))
      Pad->setCleanup(true);
    else if (auto *Call = dyn_cast<CallInst>(&I); Call && !Call->doesNotThrow())
      if (!isa<IntrinsicInst>(Call) && !Call->isInlineAsm())
        Throwing.push_back(Call);
  if (Throwing.empty())
    return;
  if (!F.hasPersonalityFn())
    F.setPersonalityFn(Personality);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "unwind", &F));
  LandingPadInst *Pad = B.CreateLandingPad(exceptionType(F.getContext()), 0);
  Pad->setCleanup(true);
  B.CreateResume(Pad);
  for (CallInst *Call : Throwing)
    changeToInvokeAndSplitBasicBlock(Call, Pad->getParent());
}

/// Leads all returns, and all resumes if asked to, into one block.
static void unifyExits(Function &F, bool WithResumes) {
  SmallVector<Instruction *> Exits;
  for (BasicBlock &Block : F)
    if (Instruction *End = Block.getTerminator();
        isa<ReturnInst>(End) || (WithResumes && isa<ResumeInst>(End)))
      Exits.push_back(End);
  if (Exits.size() <= 1 && all_of(Exits, IsaPred<ReturnInst>))
    return;

  LLVMContext &Context = F.getContext();
  IRBuilder<> B(BasicBlock::Create(Context, "exit", &F));
  auto Merge = [&](Type *T, function_ref<Value *(Instruction *)> Incoming) {
    PHINode *Phi = B.CreatePHI(T, Exits.size());
    for (Instruction *Exit : Exits)
      Phi->addIncoming(Incoming(Exit) ? Incoming(Exit) : Constant::getNullValue(T),
                       Exit->getParent());
    return Phi;
  };
  auto OperandOf = [](unsigned Opcode) {
    return [=](Instruction *Exit) {
      return Exit->getOpcode() == Opcode ? Exit->getOperand(0) : nullptr;
    };
  };
  BasicBlock *Merged = B.GetInsertBlock();
  Type *ResultType = F.getReturnType();
  Value *Result = ResultType->isVoidTy() ? nullptr : Merge(ResultType, OperandOf(Instruction::Ret));
  if (any_of(Exits, IsaPred<ResumeInst>)) {
    Value *Exception = Merge(exceptionType(Context), OperandOf(Instruction::Resume));
    Value *Unwinds =
        Merge(B.getInt1Ty(), [&](Instruction *I) { return B.getInt1(isa<ResumeInst>(I)); });
    BasicBlock *Resume = BasicBlock::Create(Context, "resume", &F);
    BasicBlock *Return = BasicBlock::Create(Context, "return", &F);
    B.CreateCondBr(Unwinds, Resume, Return);
    ResumeInst::Create(Exception, Resume);
    B.SetInsertPoint(Return);
    F.removeFnAttr(Attribute::NoReturn);
  }
  ReturnInst::Create(Context, Result, B.GetInsertBlock());
  for (Instruction *Exit : Exits)
    ReplaceInstWithInst(Exit, BranchInst::Create(Merged));
}

static void splitInvokeEdges(Function &F) {
  for (BasicBlock *Block : SmallVector<BasicBlock *>(make_pointer_range(F)))
    if (auto *Invoke = dyn_cast<InvokeInst>(Block->getTerminator())) {
      if (!Invoke->getNormalDest()->getSinglePredecessor())
        SplitBlockPredecessors(Invoke->getNormalDest(), {Block}, "");
      FoldSingleEntryPHINodes(Invoke->getNormalDest());
    }
}

void normalizeControlFlow(Program &P, Optimizer &Opt) {
  DenseMap<const Clone *, Constant *> Unwound;
  if (P.mode().reverses())
    Unwound = findUnwoundClones(P);
  for (Clone &C : P.clones()) {
    Constant *Personality = Unwound.lookup(&C);
    if (Personality)
      exposeUnwinding(*C.Body, Personality);
    unifyExits(*C.Body, /*WithResumes=*/Personality);
    splitInvokeEdges(*C.Body);
    Opt.canonicalizeLoops(*C.Body);
    if (P.options().Analyses)
      peelEarlyExits(*C.Body, Opt);
  }
}

} // namespace ebb
