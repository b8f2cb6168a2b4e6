//===- Prefetch.h - Accesses that the processor does not foresee ----------===//
//
// The processor fetches ahead in streams of addresses that move one way, and in a few dozen of them
// at most. Where generated code leaves that pattern, each cache line would be waited for.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_PREFETCH_H
#define EBB_CORE_TUNING_PREFETCH_H

namespace llvm {
class Function;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// For vector loops with too many streams. Each lane multiplies the arrays that a loop walks
/// through.
void prefetchStreams(const llvm::Function &F, const llvm::LoopInfo &Loops,
                     llvm::ScalarEvolution &SE);

/// For loops that read short pieces of the tape (support/TapePieces.h). Each is too short a stream
/// to be followed, but together they cover the tape. So each fetches as much of a later piece.
void prefetchTapePieces(const llvm::LoopInfo &Loops, llvm::ScalarEvolution &SE);

/// For loops that go down through an array of large records, such as a mesh's elements, and up and
/// down within each.
void prefetchRecords(const llvm::LoopInfo &Loops, llvm::ScalarEvolution &SE);

} // namespace ebb

#endif
