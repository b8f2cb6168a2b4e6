//===- Fills.cpp - Short runs of zeros, as the stores that they were ------===//

#include "core/versioning/Fills.h"

#include "core/shadow/Planes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace ebb {
namespace {

/// The types that a function's loads and stores give to memory.
class AccessTypes {
public:
  explicit AccessTypes(Function &F) : DL(F.getDataLayout()) {
    for (Instruction &I : make_filter_range(instructions(F), IsaPred<LoadInst, StoreInst>)) {
      const Value *Pointer = getLoadStorePointerOperand(&I);
      for (Key Each : {fieldAt(Pointer, 0), arrayOf(Pointer)})
        if (auto [Known, IsNew] = Types.try_emplace(Each, getLoadStoreType(&I));
            Known->second != getLoadStoreType(&I))
          Known->second = nullptr;
    }
  }

  /// The one type of that field, or else of its whole array, if that is a real.
  Type *realAt(const Value *Pointer, int64_t Offset) const {
    Type *Found = Types.lookup(fieldAt(Pointer, Offset));
    Found = Found ? Found : Types.lookup(arrayOf(Pointer));
    return Found && Found->isFloatingPointTy() && planeOf(Found) ? Found : nullptr;
  }

private:
  using Key = std::pair<const Value *, int64_t>;

  Key fieldAt(const Value *Pointer, int64_t By) const {
    int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Pointer, Offset, DL);
    return {Base, Offset + By};
  }
  static Key arrayOf(const Value *Pointer) {
    constexpr int64_t Anywhere = int64_t{1} << 62;
    return {getUnderlyingObject(Pointer), Anywhere};
  }

  const DataLayout &DL;
  DenseMap<Key, Type *> Types;
};

/// The plan has ways of its own with the fills of local objects.
bool isSmallFill(const Instruction &I) {
  using namespace PatternMatch;
  constexpr uint64_t MostBytes = 128;
  const auto *Fill = dyn_cast<MemSetInst>(&I);
  uint64_t Bytes = 0;
  return Fill && !Fill->isVolatile() && match(Fill->getValue(), m_Zero()) &&
         match(Fill->getLength(), m_ConstantInt(Bytes)) && Bytes <= MostBytes &&
         !isa<AllocaInst>(getUnderlyingObject(Fill->getRawDest()));
}

void expand(MemSetInst &Fill, const AccessTypes &Known) {
  const int64_t Length = cast<ConstantInt>(Fill.getLength())->getSExtValue();
  SmallVector<std::pair<int64_t, Type *>> Reals;
  for (int64_t Offset = 0; Offset != Length;) {
    Type *Real = Known.realAt(Fill.getRawDest(), Offset);
    int64_t Size = Real ? Real->getScalarSizeInBits() / 8 : 0;
    if (!Real || Offset + Size > Length ||
        commonAlignment(Fill.getDestAlign().valueOrOne(), Offset) < Size)
      return;
    Reals.emplace_back(std::exchange(Offset, Offset + Size), Real);
  }
  IRBuilder<> B(&Fill);
  for (auto [Offset, Real] : Reals)
    B.CreateStore(ConstantFP::getZero(Real),
                  B.CreateInBoundsPtrAdd(Fill.getRawDest(), B.getInt64(Offset)));
  Fill.eraseFromParent();
}

} // namespace

void expandSmallFills(Function &F) {
  auto Fills = to_vector(make_pointer_range(make_filter_range(instructions(F), isSmallFill)));
  if (Fills.empty())
    return;
  AccessTypes Known(F);
  for (Instruction *Fill : Fills)
    expand(*cast<MemSetInst>(Fill), Known);
}

} // namespace ebb
