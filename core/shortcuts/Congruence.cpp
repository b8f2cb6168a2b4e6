//===- Congruence.cpp - Choices that always give the same number ----------===//
//
// This is optimistic value numbering in reverse post-order, for the phis and selects of reals. A
// value from a back edge is first taken to agree with all others, and further rounds correct that.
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

/// For each choice, a value that is equal to it and dominates it. Null until it has been visited.
using Leaders = MapVector<Value *, Value *>;

static SmallVector<Value *> optionsOf(Instruction &Choice) {
  auto *Phi = dyn_cast<PHINode>(&Choice);
  if (!Phi)
    return SmallVector<Value *>(drop_begin(Choice.operands()));
  return map_to_vector(predecessors(Phi->getParent()),
                       [&](BasicBlock *From) { return Phi->getIncomingValueForBlock(From); });
}

static bool renumber(Leaders &Found) {
  std::map<std::tuple<BasicBlock *, Value *, SmallVector<Value *>>, Value *> Seen;
  bool Changed = false;
  for (auto &[Each, Leader] : Found) {
    auto &Choice = *cast<Instruction>(Each);
    SmallVector<Value *> Options = map_to_vector(optionsOf(Choice), [&](Value *Option) {
      return Found.contains(Option) ? Found.lookup(Option) : Option;
    });
    auto Known = to_vector(make_filter_range(Options, std::identity()));
    Value *Condition = isa<SelectInst>(Choice) ? Choice.getOperand(0) : nullptr;
    Value *New =
        all_equal(Known)
            ? Known.front()
            : Seen.try_emplace({Choice.getParent(), Condition, Options}, Each).first->second;
    Changed |= std::exchange(Leader, New) != New;
  }
  return Changed;
}

void mergeCongruentChoices(Function &F) {
  constexpr unsigned MostRounds = 32;
  Leaders Found;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (Instruction &I : make_filter_range(*Block, IsaPred<PHINode, SelectInst>))
      if (I.getType()->isFloatingPointTy())
        Found[&I] = nullptr;
  for (unsigned Round = 0; renumber(Found); ++Round)
    if (Round == MostRounds)
      return;
  for (auto [Choice, Leader] : Found)
    if (Choice != Leader) {
      if (Found.contains(Leader))
        cast<Instruction>(Leader)->andIRFlags(Choice);
      Choice->replaceAllUsesWith(Leader);
      cast<Instruction>(Choice)->eraseFromParent();
    }
}

} // namespace ebb
