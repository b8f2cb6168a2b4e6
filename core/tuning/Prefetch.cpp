//===- Prefetch.cpp - Accesses that the processor does not foresee --------===//

#include "core/tuning/Prefetch.h"

#include "core/shadow/AliasScopes.h"
#include "core/support/LLVMVersions.h"
#include "core/support/Strides.h"
#include "core/support/TapePieces.h"

#include "llvm/ADT/MapVector.h"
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

/// The line stops short of the first cache, which has too few buffers for so many on their way.
void emitPrefetch(IRBuilderBase &B, Value *Pointer, int64_t Offset) {
  constexpr int Read = 0, ToOuterCaches = 1, Data = 1;
  B.CreateIntrinsic(B.getVoidTy(), Intrinsic::prefetch,
                    {B.CreatePtrAdd(Pointer, B.getInt64(Offset)), B.getInt32(Read),
                     B.getInt32(ToOuterCaches), B.getInt32(Data)});
}

void prefetch(const Stream &S, int64_t Distance) {
  IRBuilder<> B(S.First);
  for (int64_t Line = 0; Line < std::abs(S.Stride); Line += CacheLine)
    emitPrefetch(B, getLoadStorePointerOperand(S.First), Distance + (S.Stride < 0 ? -Line : Line));
}

/// An array through which a loop steps down, one large record at a time.
struct Records {
  const SCEVAddRecExpr *Address;
  int64_t Size, BytesRead = 0;
};

MapVector<const SCEV *, Records> findRecords(const Loop &L, const LoopInfo &Loops,
                                             ScalarEvolution &SE) {
  constexpr int64_t Smallest = 4 * CacheLine, Largest = 64 * CacheLine;
  MapVector<const SCEV *, Records> Found;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &Load : make_filter_range(*Block, IsaPred<LoadInst>)) {
      int64_t Bytes = Load.getDataLayout().getTypeStoreSize(Load.getType());
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(addressOf(&Load, SE));
      if (const Loop *Inner = Loops.getLoopFor(Block);
          Steps && Steps->getLoop() == Inner && Inner != &L) {
        Bytes *= SE.getSmallConstantTripCount(Inner);
        Steps = dyn_cast<SCEVAddRecExpr>(Steps->getStart());
      }
      const auto *Step =
          Steps && Steps->getLoop() == &L ? dyn_cast<SCEVConstant>(Steps->getOperand(1)) : nullptr;
      if (int64_t Size = Step ? -Step->getAPInt().getSExtValue() : 0;
          Smallest <= Size && Size <= Largest)
        Found.insert({SE.getPointerBase(Steps), {Steps, Size}}).first->second.BytesRead += Bytes;
    }
  return Found;
}

} // namespace

void prefetchStreams(const Function &F, const LoopInfo &Loops, ScalarEvolution &SE) {
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost())
      if (SmallVector<Stream> Streams = findStreams(*L, SE);
          Streams.size() > mostStreamsFollowed(F))
        for (const Stream &Each : Streams)
          prefetch(Each, Each.Stride < 0 ? -Ahead : Ahead);
}

void prefetchTapePieces(const LoopInfo &Loops, ScalarEvolution &SE) {
  constexpr int64_t FewPieces = 16 << 10;
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (std::optional<bool> Ascend = getOptionalBoolLoopAttribute(L, PiecesAscend))
      for (const Stream &Each : findStreams(*L, SE))
        if (isTapeAccess(*Each.First))
          prefetch(Each, *Ascend ? FewPieces : -FewPieces);
}

void prefetchRecords(const LoopInfo &Loops, ScalarEvolution &SE) {
  constexpr int64_t RecordsAhead = 3;
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    Instruction *Place = &*L->getHeader()->getFirstInsertionPt();
    for (const auto &[Base, Array] : findRecords(*L, Loops, SE)) {
      SCEVExpander Expander = makeExpander(SE, "record");
      if (2 * Array.BytesRead < Array.Size || !Expander.isSafeToExpandAt(Array.Address, Place))
        continue;
      Value *Record = Expander.expandCodeFor(Array.Address, Array.Address->getType(), Place);
      IRBuilder<> B(Place);
      for (int64_t Line = 0; Line < Array.Size; Line += CacheLine)
        emitPrefetch(B, Record, Line - RecordsAhead * Array.Size);
    }
  }
}

} // namespace ebb
