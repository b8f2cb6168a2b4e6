//===- Prefetch.cpp - Loops with more streams than the processor follows --===//

#include "core/tuning/Prefetch.h"

#include "core/analysis/Strides.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace ebb {
namespace {

constexpr int64_t CacheLine = 64, Ahead = 8 * CacheLine;

/// On Ice Lake, prefetches for a few dozen streams cost a tenth. On Zen 3 they save a fifth.
size_t mostStreamsFollowed(const Function &F) {
  return StringSwitch<size_t>(F.getFnAttribute("target-cpu").getValueAsString())
      .StartsWith("znver", 32)
      .Case("skylake-avx512", 40)
      .Case("cascadelake", 40)
      .Case("cooperlake", 40)
      .Default(96);
}

/// Accesses that move through memory together, close to the first.
struct Stream {
  Instruction *First;
  int64_t Stride;
};

SmallVector<Stream> findStreams(const Loop &L, ScalarEvolution &SE) {
  SmallVector<Stream> Streams;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (!isa<LoadInst, StoreInst>(I) || !getLoadStoreType(&I)->isVectorTy())
        continue;
      int64_t Stride = strideOf(&I, L, SE);
      auto IsClose = [&](const Stream &Old) {
        std::optional<int64_t> Gap = distance(Old.First, &I, SE);
        return Old.Stride == Stride && Gap && std::abs(*Gap) < Ahead;
      };
      if (Stride != 0 && std::abs(Stride) <= Ahead && none_of(Streams, IsClose))
        Streams.push_back({&I, Stride});
    }
  return Streams;
}

/// The lines stop short of the first cache, which has too few buffers for so many on their way.
void prefetch(const Stream &S) {
  constexpr int Read = 0, ToOuterCaches = 1, Data = 1;
  IRBuilder<> B(S.First);
  for (int64_t Line = 0; Line < std::abs(S.Stride); Line += CacheLine) {
    Value *Address = B.CreatePtrAdd(getLoadStorePointerOperand(S.First),
                                    B.getInt64(S.Stride < 0 ? -Ahead - Line : Ahead + Line));
    B.CreateIntrinsic(B.getVoidTy(), Intrinsic::prefetch,
                      {Address, B.getInt32(Read), B.getInt32(ToOuterCaches), B.getInt32(Data)});
  }
}

} // namespace

void prefetchStreams(const Function &F, const LoopInfo &Loops, ScalarEvolution &SE) {
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost())
      if (SmallVector<Stream> Streams = findStreams(*L, SE);
          Streams.size() > mostStreamsFollowed(F))
        for_each(Streams, prefetch);
}

} // namespace ebb
