//===- InPlace.cpp - Loops that may be given one array twice --------------===//

#include "core/versioning/InPlace.h"

#include "core/memory/Facts.h"
#include "core/memory/Steadiness.h"
#include "core/support/Strides.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace ebb {

SmallVector<ArrayPair> findPossiblePairs(const Loop &L, ScalarEvolution &SE) {
  constexpr size_t MostLoads = 4;
  SmallVector<Instruction *> Loads, Stores;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : make_filter_range(*Block, IsaPred<LoadInst, StoreInst>))
      if (getLoadStoreType(&I)->isFloatingPointTy() && !SE.isLoopInvariant(addressOf(&I, SE), &L))
        (isa<LoadInst>(I) ? Loads : Stores).push_back(&I);
  if (Stores.size() != 1 || Loads.size() > MostLoads)
    return {};
  auto ArrayOf = [&](Instruction *Access) -> Value * {
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(addressOf(Access, SE)));
    return Base && L.isLoopInvariant(Base->getValue()) ? Base->getValue() : nullptr;
  };
  auto OffsetOf = [&](Instruction *Access) { return SE.removePointerBase(addressOf(Access, SE)); };
  MapVector<Value *, bool> MayBeWritten;
  for (Instruction *Load : Loads)
    MayBeWritten.try_emplace(ArrayOf(Load), true).first->second &=
        OffsetOf(Load) == OffsetOf(Stores.front()) && !readsConstantMemory(*Load) &&
        !isSteadyIn(*Load, L);
  Value *Written = ArrayOf(Stores.front());
  SmallVector<ArrayPair> Pairs;
  for (auto [Read, May] : MayBeWritten)
    if (May && Read && Written && !MayBeWritten.contains(Written))
      Pairs.push_back({Read, Written});
  return Pairs;
}

void assumeOneArray(Loop &L, ArrayPair Pair, ScalarEvolution &SE, Assumptions &Assumed) {
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Assumed.require(B, B.CreateFreeze(B.CreateICmpEQ(Pair.Read, Pair.Written)));
  for (BasicBlock *Block : L.blocks())
    for (Instruction &Element : make_filter_range(*Block, IsaPred<GetElementPtrInst>))
      if (Element.getOperand(0) == Pair.Read)
        Assumed.replace(Element.getOperandUse(0), Pair.Written);
  SE.forgetAllLoops();
}

} // namespace ebb
