//===- Congruence.cpp - Phis that always hold the same number -------------===//
//
// All of a block's phis of one type start out in one class, and so do its selects. A class is split
// until the inputs of its members are of the same classes.
//
//===----------------------------------------------------------------------===//

#include "core/shortcuts/Congruence.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

#include <map>

using namespace llvm;

namespace ebb {

/// The first member of each one's class.
using Leaders = MapVector<Value *, Instruction *>;

/// Those of a phi are in the order of the block's predecessors.
static SmallVector<Value *> inputsOf(Instruction &I) {
  auto *Phi = dyn_cast<PHINode>(&I);
  if (!Phi)
    return SmallVector<Value *>(I.operands());
  return map_to_vector(predecessors(I.getParent()),
                       [&](BasicBlock *From) { return Phi->getIncomingValueForBlock(From); });
}

static bool splitClasses(BasicBlock &Block, Leaders &Classes) {
  std::map<std::pair<Instruction *, SmallVector<Value *>>, Instruction *> ByInputs;
  SmallVector<std::pair<Instruction *, Instruction *>> Moved;
  for (Instruction &I : Block) {
    Instruction *Old = Classes.lookup(&I);
    if (!Old)
      continue;
    SmallVector<Value *> Inputs = inputsOf(I);
    for (Value *&Input : Inputs)
      if (Value *Leader = Classes.lookup(Input))
        Input = Leader;
    if (Instruction *New = ByInputs.try_emplace({Old, Inputs}, &I).first->second; New != Old)
      Moved.emplace_back(&I, New);
  }
  for (auto [Member, New] : Moved)
    Classes[Member] = New;
  return !Moved.empty();
}

void mergeCongruentChoices(Function &F) {
  ReversePostOrderTraversal<Function *> Order(&F);
  Leaders Classes;
  for (BasicBlock *Block : Order) {
    for (PHINode &Phi : make_early_inc_range(Block->phis()))
      if (Value *Same = Phi.hasConstantValue()) {
        Phi.replaceAllUsesWith(Same);
        Phi.eraseFromParent();
      }
    SmallDenseMap<std::pair<unsigned, Type *>, Instruction *> ByKind;
    for (Instruction &I : make_filter_range(*Block, IsaPred<PHINode, SelectInst>))
      if (I.getType()->isFloatingPointTy())
        Classes[&I] = ByKind.try_emplace({I.getOpcode(), I.getType()}, &I).first->second;
  }
  while (count_if(Order, [&](BasicBlock *Block) { return splitClasses(*Block, Classes); }))
    ;
  for (auto [Member, Leader] : Classes)
    if (Member != Leader) {
      Leader->andIRFlags(Member);
      Member->replaceAllUsesWith(Leader);
      cast<Instruction>(Member)->eraseFromParent();
    }
}

} // namespace ebb
