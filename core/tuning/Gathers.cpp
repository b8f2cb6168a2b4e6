//===- Gathers.cpp - Indexed reads in vector loops ------------------------===//

#include "core/tuning/Gathers.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr StringLiteral NoGathers = ",+prefer-no-gather,+prefer-no-scatter";

StringRef featuresOf(const Function &F) {
  return F.getFnAttribute("target-features").getValueAsString();
}

/// Computes lanes of vectors from single loads, just before one instruction.
class LaneBuilder {
public:
  LaneBuilder(Instruction &Place, AAResults &Aliases) : Place(Place), Aliases(Aliases), B(&Place) {}

  /// Null if that is not possible. What was emitted so far is then dead.
  Value *lane(Value *V, unsigned Index, unsigned Depth = 0) {
    constexpr unsigned Deepest = 6;
    if (!V->getType()->isVectorTy())
      return V;
    if (Value *Known = findScalarElement(V, Index))
      return Known;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || Depth == Deepest)
      return nullptr;
    if (auto *Load = dyn_cast<LoadInst>(I))
      return reload(*Load, Index);
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(I)) {
      int From = Shuffle->getMaskValue(Index), Width = widthOf(I->getOperand(0));
      return From < 0 ? nullptr : lane(I->getOperand(From >= Width), From % Width, Depth + 1);
    }
    if (!isa<SExtInst, ZExtInst, BinaryOperator, GetElementPtrInst>(I))
      return nullptr;
    SmallVector<Value *> Operands;
    for (Value *Operand : I->operands())
      if (!Operands.emplace_back(lane(Operand, Index, Depth + 1)))
        return nullptr;
    Instruction *Single = I->clone();
    Single->mutateType(I->getType()->getScalarType());
    for (auto [Number, Operand] : enumerate(Operands))
      Single->setOperand(Number, Operand);
    return B.Insert(Single);
  }

private:
  static int widthOf(const Value *V) {
    return cast<FixedVectorType>(V->getType())->getNumElements();
  }

  Value *reload(LoadInst &Load, unsigned Index) {
    Type *Element = Load.getType()->getScalarType();
    const DataLayout &DL = Load.getDataLayout();
    if (!Load.isSimple() || Load.getParent() != Place.getParent() ||
        !DL.typeSizeEqualsStoreSize(Element) ||
        Aliases.canInstructionRangeModRef(Load, Place, MemoryLocation::get(&Load), ModRefInfo::Mod))
      return nullptr;
    uint64_t Offset = Index * DL.getTypeStoreSize(Element);
    LoadInst *Single =
        B.CreateAlignedLoad(Element, B.CreatePtrAdd(Load.getPointerOperand(), B.getInt64(Offset)),
                            commonAlignment(Load.getAlign(), Offset));
    Single->setAAMetadata(Load.getAAMetadata());
    return Single;
  }

  Instruction &Place;
  AAResults &Aliases;
  IRBuilder<> B;
};

} // namespace

void avoidGathers(Function &F) {
  if (featuresOf(F).contains("+avx2"))
    F.addFnAttr("target-features", (featuresOf(F) + NoGathers).str());
}

bool loadIndicesSingly(Function &F, AAResults &Aliases) {
  if (!featuresOf(F).ends_with(NoGathers))
    return false;
  SmallVector<WeakTrackingVH> Replaced;
  for (Instruction &I : instructions(F)) {
    auto *Extract = dyn_cast<ExtractElementInst>(&I);
    auto *Index = Extract ? dyn_cast<ConstantInt>(Extract->getIndexOperand()) : nullptr;
    if (!Index || !I.getType()->isIntOrPtrTy())
      continue;
    if (Value *Single =
            LaneBuilder(I, Aliases).lane(Extract->getVectorOperand(), Index->getZExtValue())) {
      I.replaceAllUsesWith(Single);
      Replaced.push_back(&I);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructions(Replaced);
  return true;
}

} // namespace ebb
