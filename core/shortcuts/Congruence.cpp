//===- Congruence.cpp - Phis that always hold the same number -------------===//
//
// All of a block's phis of one type start out in one class. A class is split until its members take
// values of the same classes on each edge.
//
//===----------------------------------------------------------------------===//

#include "core/shortcuts/Congruence.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

#include <map>

using namespace llvm;

namespace ebb {

/// The first phi of each one's class.
using Leaders = MapVector<Value *, PHINode *>;

static bool splitClasses(BasicBlock &Block, Leaders &Classes) {
  std::map<SmallVector<Value *>, PHINode *> ByInputs;
  SmallVector<std::pair<PHINode *, PHINode *>> Moved;
  for (PHINode &Phi : Block.phis()) {
    PHINode *Old = Classes.lookup(&Phi);
    if (!Old)
      continue;
    SmallVector<Value *> Inputs = {Old};
    for (BasicBlock *From : Old->blocks()) {
      Value *Input = Phi.getIncomingValueForBlock(From), *Leader = Classes.lookup(Input);
      Inputs.push_back(Leader ? Leader : Input);
    }
    if (PHINode *New = ByInputs.try_emplace(Inputs, &Phi).first->second; New != Old)
      Moved.emplace_back(&Phi, New);
  }
  for (auto [Phi, New] : Moved)
    Classes[Phi] = New;
  return !Moved.empty();
}

void mergeCongruentPhis(Function &F) {
  ReversePostOrderTraversal<Function *> Order(&F);
  Leaders Classes;
  for (BasicBlock *Block : Order) {
    SmallDenseMap<Type *, PHINode *> ByType;
    for (PHINode &Phi : Block->phis())
      if (Phi.getType()->isFloatingPointTy())
        Classes[&Phi] = ByType.try_emplace(Phi.getType(), &Phi).first->second;
  }
  while (count_if(Order, [&](BasicBlock *Block) { return splitClasses(*Block, Classes); }))
    ;
  for (auto [Phi, Leader] : Classes)
    if (Phi != Leader) {
      Leader->andIRFlags(Phi);
      Phi->replaceAllUsesWith(Leader);
      cast<PHINode>(Phi)->eraseFromParent();
    }
}

} // namespace ebb
