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
      if (isPlace(getLoadStorePointerOperand(I)) && !I->isVolatile() && !I->isAtomic() &&
          Held == (isa<LoadInst>(I) ? I : I->getOperand(0)))
        return true;
      if (movesPlace(I) || (I == Held && !isa<PHINode>(I)) ||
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
  /// Each arm of a branch may compute the address for itself.
  bool isPlace(const Value *Address) const {
    const auto *Own = dyn_cast<GetElementPtrInst>(Place.Ptr);
    const auto *Other = dyn_cast_or_null<Instruction>(Address);
    return Address == Place.Ptr || (Own && Other && Own->isIdenticalTo(Other));
  }

  bool movesPlace(const Instruction *I) const {
    const auto *Own = dyn_cast<GetElementPtrInst>(Place.Ptr);
    return Own ? is_contained(Own->operands(), I) : I == Place.Ptr;
  }

  MemoryLocation Place;
  AAResults &Aliases;
  DenseSet<std::pair<BasicBlock *, Value *>> Assumed;
};

/// A sum in memory is stored in each iteration, but the optimiser has a phi in place of its load.
void findCarriedSums(Region &R, AAResults &Aliases) {
  auto IsOutside = [&](Value *V) {
    return !isa<Instruction>(V) || !R.Blocks.contains(cast<Instruction>(V)->getParent());
  };
  SmallSetVector<Value *, 4> Phis;
  SmallVector<StoreInst *> Stores;
  for (BasicBlock *Block : R.Blocks)
    for (Instruction &I : *Block) {
      if (isa<StoreInst>(I) && IsOutside(I.getOperand(1)))
        Stores.push_back(cast<StoreInst>(&I));
      for (Value *Operand : I.operands())
        if (isa<PHINode>(Operand) && Operand->getType()->isFloatingPointTy() && IsOutside(Operand))
          Phis.insert(Operand);
    }
  for (StoreInst *Store : Stores)
    for (Value *Phi : Phis)
      if (Phi->getType() == getLoadStoreType(Store) &&
          PathChecker(MemoryLocation::get(Store), Aliases).holdsAt(*R.Choice, Phi))
        R.Contents.push_back({Store->getPointerOperand(), Phi});
}

} // namespace

void findContents(Region &R, AAResults &Aliases) {
  findRecentAccesses(R, Aliases);
  findCarriedSums(R, Aliases);
}

} // namespace ebb
