//===- Outlining.cpp - Cutting huge functions into parts ------------------===//

#include "core/support/Outlining.h"

#include "core/support/Addresses.h"
#include "core/support/Optimizer.h"
#include "core/support/Parts.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <deque>

using namespace llvm;

namespace ebb {
namespace {

/// Sizes in instructions. Those of a loop that stays whole count for less, since a loop loses more
/// when it is parted from what its function knows of its arrays.
constexpr double HugeFunction = 4000, UsualPart = 400, SmallestPart = 64, InWholeLoop = 1.0 / 6;
constexpr unsigned HugeLoop = 10000, HugeScalarLoop = 1500, LongestBlock = 100, InlinedCallee = 50;
/// In bytes. A smaller stack object need not share its place with others.
constexpr uint64_t LargeObject = 256;

/// A call counts for what the link's inliner will make of it.
unsigned sizeOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || Callee->hasFnAttribute(Attribute::NoInline))
    return 1;
  unsigned Size = 1;
  for (auto It = inst_begin(Callee); It != inst_end(Callee) && Size != InlinedCallee; ++It)
    ++Size;
  return Size;
}

unsigned sizeOf(const BasicBlock &Block) {
  unsigned Size = 0;
  for (const Instruction &I : Block)
    Size += sizeOf(I);
  return Size;
}

/// The outermost loops that are not huge, by their blocks.
class WholeLoops {
public:
  WholeLoops(Function &F, Optimizer &Opt) {
    Opt.forget(F);
    for (Loop *L : Opt.get<LoopAnalysis>(F))
      visit(*L);
  }

  const Loop *around(const BasicBlock &Block) const { return ByBlock.lookup(&Block); }
  double weigh(const BasicBlock &Block) const {
    return sizeOf(Block) * (around(Block) ? InWholeLoop : 1);
  }

private:
  static bool isHuge(const Loop &L) {
    size_t Size = 0;
    bool Calls = false;
    for (const BasicBlock *Block : L.blocks())
      for (const Instruction &I : *Block) {
        ++Size;
        Calls |= isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I.mayWriteToMemory();
      }
    return Size > (Calls && L.isInnermost() ? HugeScalarLoop : HugeLoop) ||
           any_of(L, [](const Loop *Inner) { return isHuge(*Inner); });
  }

  void visit(const Loop &L) {
    if (isHuge(L))
      for (const Loop *Inner : L)
        visit(*Inner);
    else
      for (const BasicBlock *Block : L.blocks())
        ByBlock[Block] = &L;
  }

  DenseMap<const BasicBlock *, const Loop *> ByBlock;
};

bool isHuge(Function &F, Optimizer &Opt) {
  double Size = 0, Weight = 0;
  for (const BasicBlock &Block : F)
    Size += sizeOf(Block);
  if (Size <= HugeFunction)
    return false;
  WholeLoops Loops(F, Opt);
  for (const BasicBlock &Block : F)
    Weight += Loops.weigh(Block);
  return Weight > HugeFunction;
}

/// Where all calls pass the same global arrays, a loop's test is decided, and one version can go.
void foldConstantArguments(Function &F, Optimizer &Opt) {
  if (!isOnlyCalled(F) || F.use_empty() || F.hasOptNone())
    return;
  bool Changed = false;
  for (Argument &Parameter : F.args()) {
    auto Given = [&](User *Call) {
      return cast<CallBase>(Call)->getArgOperand(Parameter.getArgNo());
    };
    auto *First = dyn_cast<Constant>(Given(F.user_back()));
    if (First && !Parameter.hasPassPointeeByValueCopyAttr() &&
        all_of(F.users(), [&](User *Call) { return Given(Call) == First; })) {
      Parameter.replaceAllUsesWith(First);
      Changed = true;
    }
  }
  if (!Changed)
    return;
  // It may have been known to reach memory only through its arguments.
  F.removeFnAttr(Attribute::Memory);
  for (User *Call : F.users())
    cast<CallBase>(Call)->removeFnAttr(Attribute::Memory);
  Opt.foldConstants(F);
}

bool canBeCut(const Function &F) {
  return !F.hasOptNone() && !F.callsFunctionThatReturnsTwice() &&
         none_of(F, [](const BasicBlock &Block) {
           return Block.hasAddressTaken() || Block.getTerminatingMustTailCall();
         });
}

/// Whether it means the same in another frame.
bool canMove(const Instruction &I) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    return !Intrinsic->isLifetimeStartOrEnd() && !I.getType()->isTokenTy() &&
           !is_contained({Intrinsic::stacksave, Intrinsic::stackrestore, Intrinsic::frameaddress,
                          Intrinsic::returnaddress, Intrinsic::addressofreturnaddress,
                          Intrinsic::vastart, Intrinsic::vaend, Intrinsic::eh_typeid_for},
                         Intrinsic->getIntrinsicID());
  return !isa<AllocaInst>(I) && !I.isEHPad() &&
         (!I.isTerminator() || isa<BranchInst, SwitchInst, UnreachableInst>(I));
}

void dropSmallLifetimes(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (I.isLifetimeStartOrEnd())
      if (AllocaInst *Object = findAllocaForValue(cast<CallInst>(I).args().end()[-1]);
          Object && Object->isStaticAlloca() &&
          *Object->getAllocationSize(F.getDataLayout()) < LargeObject)
        I.eraseFromParent();
}

/// Afterwards the entry holds only the stack objects, and a part can end about anywhere.
void splitLongBlocks(Function &F, Optimizer &Opt) {
  BasicBlock &Entry = F.getEntryBlock();
  SmallVector<Instruction *> Objects;
  for (Instruction &I : Entry)
    if (auto *Object = dyn_cast<AllocaInst>(&I); Object && Object->isStaticAlloca())
      Objects.push_back(Object);
  Entry.splitBasicBlock(Entry.begin());
  for (Instruction *Object : Objects)
    Object->moveBefore(Entry, Entry.getTerminator()->getIterator());

  WholeLoops Loops(F, Opt);
  SmallVector<Instruction *> Starts;
  for (BasicBlock &Block : drop_begin(F)) {
    if (Loops.around(Block))
      continue;
    unsigned Size = 0;
    for (Instruction &I : make_range(Block.getFirstInsertionPt(), Block.end()))
      if ((Size += sizeOf(I)) > LongestBlock) {
        Starts.push_back(&I);
        Size = 0;
      }
  }
  // Last first, so that each split moves few instructions.
  for (Instruction *Start : reverse(Starts))
    Start->getParent()->splitBasicBlock(Start);
}

/// A block, or a whole loop, joins the part that holds all its predecessors until that is full. No
/// loop is left over, since only a part keeps its variables in registers.
SmallVector<Part, 0> findParts(Function &F, Optimizer &Opt) {
  struct Candidate {
    Part Blocks;
    double Weight = 0;
    bool HasLoop = false;
  };
  WholeLoops Loops(F, Opt);
  std::deque<Candidate> Candidates;
  DenseMap<const BasicBlock *, Candidate *> Holders;
  for (BasicBlock *Head : ReversePostOrderTraversal<Function *>(&F)) {
    const Loop *L = Loops.around(*Head);
    ArrayRef<BasicBlock *> Blocks = L ? L->getBlocks() : ArrayRef(Head);
    if (Head->isEntryBlock() || Head != Blocks.front() ||
        !all_of(Blocks, [](BasicBlock *Block) { return all_of(*Block, canMove); }))
      continue;
    SmallPtrSet<Candidate *, 2> Before;
    for (BasicBlock *Predecessor : predecessors(Head))
      if (!L || !L->contains(Predecessor))
        Before.insert(Holders.lookup(Predecessor));
    Candidate *Joined = Before.size() == 1 ? *Before.begin() : nullptr;
    if (!Joined || Joined->Weight >= UsualPart)
      Joined = &Candidates.emplace_back();
    Joined->HasLoop |= L != nullptr;
    for (BasicBlock *Block : Blocks) {
      Holders[Block] = Joined;
      Joined->Blocks.push_back(Block);
      Joined->Weight += Loops.weigh(*Block);
    }
  }
  SmallVector<Part, 0> Parts;
  for (Candidate &Each : Candidates)
    if (Each.Weight >= SmallestPart || Each.HasLoop)
      Parts.push_back(std::move(Each.Blocks));
  return Parts;
}

} // namespace

void outlineParts(Function &F, Optimizer &Opt) {
  if (!canBeCut(F))
    return;
  EliminateUnreachableBlocks(F);
  dropSmallLifetimes(F);
  splitLongBlocks(F, Opt);
  extractParts(F, findParts(F, Opt));
  Opt.forget(F);
}

void outlineHugeFunctions(Module &M, Optimizer &Opt) {
  for (Function *F : to_vector(make_pointer_range(M)))
    if (isHuge(*F, Opt)) {
      foldConstantArguments(*F, Opt);
      outlineParts(*F, Opt);
    }
}

} // namespace ebb
