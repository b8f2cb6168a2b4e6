//===- RootLoads.cpp - Loading an array's address before its loop ---------===//

#include "core/versioning/RootLoads.h"

#include "core/support/Optimizer.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {
namespace {

/// A load of a field, as its type metadata tells it.
struct Field {
  const Value *Base = nullptr;
  /// Where the struct starts, from `Base`.
  int64_t Start = 0;
  const Metadata *Struct = nullptr;

  bool operator==(const Field &) const = default;
};

std::optional<Field> fieldOf(const Instruction &I) {
  const MDNode *Tag = isa<LoadInst>(I) ? I.getMetadata(LLVMContext::MD_tbaa) : nullptr;
  if (!Tag || Tag->getOperand(0) == Tag->getOperand(1))
    return std::nullopt;
  Field Found = {.Struct = Tag->getOperand(0)};
  Found.Base = GetPointerBaseWithConstantOffset(I.getOperand(0), Found.Start, I.getDataLayout());
  Found.Start -= mdconst::extract<ConstantInt>(Tag->getOperand(2))->getSExtValue();
  return Found;
}

/// Whether another field of the same struct is sure to be read, before the loop or as it starts.
bool isKnownToExist(const Field &Wanted, const Loop &L, const DominatorTree &Dominators) {
  for (const DomTreeNode *Node = Dominators.getNode(L.getHeader()); Node; Node = Node->getIDom())
    for (const Instruction &I : reverse(*Node->getBlock())) {
      if (isa<CallBase>(I) && !cast<CallBase>(I).hasFnAttr(Attribute::NoFree) &&
          I.mayWriteToMemory())
        return false;
      if (fieldOf(I) == Wanted)
        return true;
    }
  return false;
}

bool mayChangeIn(const Loop &L, const LoadInst &Load, AAResults &Aliases) {
  return any_of(L.blocks(), [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return I.mayWriteToMemory() &&
             isModSet(Aliases.getModRefInfo(&I, MemoryLocation::get(&Load)));
    });
  });
}

} // namespace

void hoistRootLoads(Function &F, Optimizer &Opt) {
  Opt.forget(F);
  const LoopInfo &Loops = Opt.get<LoopAnalysis>(F);
  for (Instruction *I : SmallVector<Instruction *>(make_pointer_range(instructions(F)))) {
    std::optional<Field> Read = fieldOf(*I);
    if (!Read || !I->getType()->isIntOrPtrTy() || !cast<LoadInst>(I)->isSimple())
      continue;
    for (Loop *L = Loops.getLoopFor(I->getParent()); L; L = L->getParentLoop()) {
      if (!L->getLoopPreheader() || !L->isLoopInvariant(I->getOperand(0)) ||
          !isKnownToExist(*Read, *L, Opt.get<DominatorTreeAnalysis>(F)) ||
          mayChangeIn(*L, *cast<LoadInst>(I), Opt.get<AAManager>(F)))
        break;
      I->moveBefore(L->getLoopPreheader()->getTerminator());
      for (unsigned Promise :
           {LLVMContext::MD_noundef, LLVMContext::MD_nonnull, LLVMContext::MD_range,
            LLVMContext::MD_dereferenceable, LLVMContext::MD_align})
        I->setMetadata(Promise, nullptr);
    }
  }
  Opt.forget(F);
}

} // namespace ebb
