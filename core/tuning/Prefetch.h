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
class LLVMContext;
class LoopInfo;
class MDNode;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// For vector loops with too many streams. Each lane multiplies the arrays that a loop walks
/// through.
void prefetchStreams(const llvm::Function &F, const llvm::LoopInfo &Loops,
                     llvm::ScalarEvolution &SE);

/// The property of a reverse loop whose slab has several columns. Each is too short a stream to be
/// followed, but together they cover the slab. So each fetches its part of a later one.
llvm::MDNode *describeColumns(llvm::LLVMContext &Context, bool SlabsAscend);
void prefetchColumns(const llvm::LoopInfo &Loops, llvm::ScalarEvolution &SE);

/// For loops that go down through an array of large records, such as a mesh's elements, and up and
/// down within each.
void prefetchRecords(const llvm::LoopInfo &Loops, llvm::ScalarEvolution &SE);

} // namespace ebb

#endif
