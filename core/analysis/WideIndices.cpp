//===- WideIndices.cpp - Indices that are taken not to wrap ---------------===//

#include "core/analysis/WideIndices.h"

#include "core/support/LLVMVersions.h"
#include "core/support/Strides.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

/// What the strides that are known only at run time are taken to be.
using StrideMap = MapVector<const SCEV *, const SCEV *>;

class Widener : public SCEVRewriteVisitor<Widener> {
public:
  Widener(ScalarEvolution &SE, const StrideMap &Strides)
      : SCEVRewriteVisitor(SE), Strides(Strides) {}

  const SCEV *visitSignExtendExpr(const SCEVSignExtendExpr *Extension) {
    return widen(Extension, Assumptions::IndexLimit / 2);
  }
  const SCEV *visitZeroExtendExpr(const SCEVZeroExtendExpr *Extension) {
    return widen(Extension, 0);
  }

  const SCEV *visit(const SCEV *S) {
    const SCEV *Known = Strides.lookup(S);
    return Known ? Known : SCEVRewriteVisitor::visit(S);
  }

  SmallVector<const SCEV *> Assumed;

private:
  const SCEV *widen(const SCEVCastExpr *Extension, int64_t Bias) {
    const SCEV *Narrow = Extension->getOperand();
    Type *Wide = Extension->getType();
    if (!Narrow->getType()->isIntegerTy(32) || !Wide->isIntegerTy(64) ||
        !isa<SCEVAddExpr, SCEVMulExpr, SCEVAddRecExpr>(Narrow))
      return Extension;
    const SCEV *Index = distribute(Narrow, Wide);
    Assumed.push_back(SE.getAddExpr(Index, SE.getConstant(Wide, Bias)));
    return Index;
  }

  const SCEV *distribute(const SCEV *Narrow, Type *Wide) {
    if (!isa<SCEVAddExpr, SCEVMulExpr, SCEVAddRecExpr>(Narrow)) {
      const SCEV *Leaf = SE.getSignExtendExpr(Narrow, Wide), *Known = Strides.lookup(Leaf);
      return Known ? Known : Leaf;
    }
    SmallVector<const SCEV *> Parts;
    for (const SCEV *Part : Narrow->operands())
      Parts.push_back(distribute(Part, Wide));
    if (const auto *Steps = dyn_cast<SCEVAddRecExpr>(Narrow))
      return SE.getAddRecExpr(Parts, Steps->getLoop(), SCEV::FlagAnyWrap);
    return isa<SCEVAddExpr>(Narrow) ? SE.getAddExpr(Parts) : SE.getMulExpr(Parts);
  }

  const StrideMap &Strides;
};

bool movesInSteps(const SCEV *Address, const Loop &L) {
  const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address);
  return Steps && Steps->getLoop() == &L && Steps->isAffine();
}

/// Whether an address has a narrow index that counts the iterations of one of a nest's loops.
bool hasNarrowCounter(const SCEV *Address, const Loop &Nest, ScalarEvolution &SE) {
  return SCEVExprContains(Address, [&](const SCEV *Part) {
    const auto *Steps = dyn_cast<SCEVAddRecExpr>(Part);
    return Steps && Nest.contains(Steps->getLoop()) && SE.getTypeSizeInBits(Part->getType()) == 32;
  });
}

/// The address of a load, which may have been moved before its loop and try that address first.
const SCEV *fieldOf(LoadInst &Load, ScalarEvolution &SE) {
  auto *Trial = dyn_cast<SelectInst>(Load.getPointerOperand());
  return SE.getSCEV(Trial ? Trial->getTrueValue() : Load.getPointerOperand());
}

/// The value that an access steps by, if that is the first stride in the descriptor of a Fortran
/// array.
const SCEV *firstStrideOf(Instruction &Access, const Loop &Nest, ScalarEvolution &SE) {
  const SCEV *Address = withWideIndices(addressOf(&Access, SE), SE);
  auto AsLoad = [](const SCEV *S) {
    return isa<SCEVUnknown>(S) ? dyn_cast<LoadInst>(cast<SCEVUnknown>(S)->getValue()) : nullptr;
  };
  const SCEV *Step = cast<SCEVAddRecExpr>(Address)->getOperand(1);
  LoadInst *Stride = AsLoad(Step->isNonConstantNegative() ? SE.getNegativeSCEV(Step) : Step);
  LoadInst *Base = AsLoad(SE.getPointerBase(Address));
  if (!Stride || !Base || Nest.contains(Stride))
    return nullptr;
  const auto *Place =
      dyn_cast<SCEVConstant>(SE.getMinusSCEV(fieldOf(*Stride, SE), fieldOf(*Base, SE)));
  return Place && dimensionOfStrideAt(Place->getAPInt().getSExtValue()) == 0 ? SE.getSCEV(Stride)
                                                                             : nullptr;
}

/// The stride in elements that an access steps by, if it goes through a view whose layout is known
/// only at run time. An array of which a loop walks down a column has another index with no stride.
const SCEV *strideOfView(Instruction &Access, const Loop &Nest, ScalarEvolution &SE) {
  const auto *Address = cast<SCEVAddRecExpr>(withWideIndices(addressOf(&Access, SE), SE));
  const auto *Step = dyn_cast<SCEVMulExpr>(Address->getOperand(1));
  if (!Step || Step->getNumOperands() != 2 ||
      Step->getOperand(0) != SE.getSizeOfExpr(Step->getType(), getLoadStoreType(&Access)))
    return nullptr;
  const SCEV *Stride = Step->getOperand(1);
  auto Counts = [](const SCEV *Part) {
    return isa<SCEVAddRecExpr>(Part) && isa<SCEVConstant>(Part->operands()[1]);
  };
  bool IsPlain = isa<SCEVUnknown>(isa<SCEVCastExpr>(Stride) ? Stride->operands().front() : Stride);
  return IsPlain && SE.isLoopInvariant(Stride, &Nest) && !SCEVExprContains(Address, Counts)
             ? Stride
             : nullptr;
}

/// An element's address is made of strides alone. A constant in it leads to a field, or to an
/// imaginary part, so the element is larger than the access.
bool isOfField(const SCEV *Address) {
  while (const auto *Steps = dyn_cast<SCEVAddRecExpr>(Address))
    Address = Steps->getStart();
  return isa<SCEVAddExpr>(Address) && isa<SCEVConstant>(Address->operands().front());
}

} // namespace

/// If one access needs it then all get it, so that the distances between them stay known.
void assumeEvenSteps(Loop &TheLoop, ScalarEvolution &SE, Assumptions &Assumed, bool MayGuess) {
  SmallVector<Instruction *> Accesses;
  for (Loop *L : TheLoop.getLoopsInPreorder())
    for (BasicBlock *Block : L->isInnermost() ? L->getBlocks() : ArrayRef<BasicBlock *>())
      for (Instruction &I : *Block)
        if (isa<LoadInst, StoreInst>(I) && getLoadStoreType(&I)->isFPOrFPVectorTy() &&
            movesInSteps(withWideIndices(addressOf(&I, SE), SE), *L))
          Accesses.push_back(&I);
  StrideMap Strides;
  SmallPtrSet<const SCEV *, 4> OfFields;
  for (Instruction *Access : Accesses)
    if (const SCEV *Stride = firstStrideOf(*Access, TheLoop, SE)) {
      Strides[Stride] = SE.getSizeOfExpr(Stride->getType(), getLoadStoreType(Access));
      if (isOfField(addressOf(Access, SE)))
        OfFields.insert(Stride);
    } else if (const SCEV *OfView = MayGuess ? strideOfView(*Access, TheLoop, SE) : nullptr) {
      Strides[OfView] = SE.getOne(OfView->getType());
      Assumed.GuessesStrides = true;
    }
  Strides.remove_if([&](const auto &Each) { return OfFields.contains(Each.first); });
  if (Strides.empty() && none_of(Accesses, [&](Instruction *I) {
        return hasNarrowCounter(addressOf(I, SE), TheLoop, SE);
      }))
    return;
  IRBuilder<> B(TheLoop.getLoopPreheader()->getTerminator());
  SCEVExpander Expander = makeExpander(SE, "wide");
  for (auto [Stride, Size] : Strides) {
    Value *Actual = Expander.expandCodeFor(Stride, Stride->getType(), B.GetInsertPoint());
    Assumed.require(B,
                    B.CreateFreeze(B.CreateICmpEQ(Actual, cast<SCEVConstant>(Size)->getValue())));
  }
  for (Instruction *Access : Accesses) {
    Widener Rewriter(SE, Strides);
    const SCEV *Address = Rewriter.visit(addressOf(Access, SE));
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
    if (Address == addressOf(Access, SE) || !Base || !Expander.isSafeToExpandAt(Address, Access))
      continue;
    const SCEV *Offset = SE.removePointerBase(Address);
    Value *Bytes = Expander.expandCodeFor(Offset, Offset->getType(), Access);
    Assumed.replace(Access->getOperandUse(isa<StoreInst>(Access)),
                    IRBuilder<>(Access).CreatePtrAdd(Base->getValue(), Bytes));
    for (const SCEV *Index : Rewriter.Assumed)
      Assumed.Indices.push_back({Access, Index});
  }
}

const SCEV *withWideIndices(const SCEV *Address, ScalarEvolution &SE) {
  return Widener(SE, {}).visit(Address);
}

} // namespace ebb
