//===- Contents.cpp - What memory is known to hold at a choice ------------===//

#include "core/shortcuts/Contents.h"

#include "core/shortcuts/Ways.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace ebb {
namespace {

/// Looks back from the choice for loads and stores that nothing has overwritten since.
void findRecentAccesses(Region &R, AAResults &Aliases) {
  constexpr unsigned MostSteps = 100;
  SmallVector<Instruction *> Writes;
  Instruction *I = R.Choice;
  for (unsigned Step = 0; Step != MostSteps; ++Step) {
    BasicBlock *Before = I->getParent()->getSinglePredecessor();
    if (!(I = I->getPrevNode() ? I->getPrevNode() : Before ? Before->getTerminator() : nullptr))
      return;
    if (isa<LoadInst, StoreInst>(I) && none_of(Writes, [&](Instruction *Write) {
          return isModSet(Aliases.getModRefInfo(Write, MemoryLocation::get(I)));
        }))
      R.Contents.push_back(
          {getLoadStorePointerOperand(I), isa<LoadInst>(I) ? I : I->getOperand(0)});
    if (I->mayWriteToMemory())
      Writes.push_back(I);
  }
}

/// Shows by induction that a place holds a value on every path, however often that goes round.
class PathChecker {
public:
  PathChecker(const MemoryLocation &Place, AAResults &Aliases) : Place(Place), Aliases(Aliases) {}

  bool holdsAt(Instruction &Point, Value *Held) {
    constexpr size_t MostBlocks = 64;
    BasicBlock *Block = Point.getParent();
    for (Instruction *I = &Point; I; I = I->getPrevNode()) {
      if (getLoadStorePointerOperand(I) == Place.Ptr && !I->isVolatile() && !I->isAtomic() &&
          Held == (isa<LoadInst>(I) ? I : I->getOperand(0)))
        return true;
      if (I == Place.Ptr || (I == Held && !isa<PHINode>(I)) ||
          isModSet(Aliases.getModRefInfo(I, Place)))
        return false;
    }
    return !Block->isEntryBlock() && Assumed.size() < MostBlocks &&
           all_of(
               predecessors(Block),
               [&](BasicBlock *From) {
                 Value *Before = Held->DoPHITranslation(Block, From);
                 return !Assumed.insert({From, Before}).second || holdsAt(From->back(), Before);
               });
  }

private:
  MemoryLocation Place;
  AAResults &Aliases;
  DenseSet<std::pair<BasicBlock *, Value *>> Assumed;
};

bool isWithin(const Region &R, Value *V) {
  return isa<Instruction>(V) && R.Blocks.contains(cast<Instruction>(V)->getParent());
}

/// In `*sum += term`, the optimiser may have put a value from long before in the place of the load.
void findOldValue(Region &R, StoreInst &Store, AAResults &Aliases) {
  constexpr size_t MostParts = 16;
  SmallSetVector<Value *, 8> Parts;
  Parts.insert(Store.getValueOperand());
  for (size_t Next = 0; Next != std::min(Parts.size(), MostParts); ++Next) {
    Value *Part = Parts[Next];
    if (Part->getType() != getLoadStoreType(&Store))
      continue;
    if (isWithin(R, Part))
      Parts.insert(cast<User>(Part)->value_op_begin(), cast<User>(Part)->value_op_end());
    else if (PathChecker(MemoryLocation::get(&Store), Aliases).holdsAt(*R.Choice, Part))
      return R.Contents.push_back({Store.getPointerOperand(), Part});
  }
}

} // namespace

void findContents(Region &R, AAResults &Aliases) {
  findRecentAccesses(R, Aliases);
  for (BasicBlock *Block : R.Blocks)
    for (Instruction &I : *Block)
      if (auto *Store = dyn_cast<StoreInst>(&I); Store &&
                                                 getLoadStoreType(Store)->isFloatingPointTy() &&
                                                 !isWithin(R, Store->getPointerOperand()))
        findOldValue(R, *Store, Aliases);
}

} // namespace ebb
