//===- Prefetch.h - Loops with more streams than the processor follows ----===//
//
// Each lane multiplies the arrays that a loop walks through. The processor fetches ahead in a few
// dozen of them at most. With more it loses track of all, and each cache line is waited for.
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

/// Makes such vector loops fetch ahead themselves.
void prefetchStreams(const llvm::Function &F, const llvm::LoopInfo &Loops,
                     llvm::ScalarEvolution &SE);

} // namespace ebb

#endif
