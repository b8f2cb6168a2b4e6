//===- EarlyExits.h - Counted loops with one exit -------------------------===//
//
// Where a loop treats its last element apart, as in `if (i == n - 1)`, LLVM makes that case an exit
// of its own. Only a loop with one exit is versioned and counted. If it is known beforehand which
// iteration leaves, all the earlier ones can run in such a loop.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_EARLYEXITS_H
#define EBB_CORE_NORMALIZE_EARLYEXITS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Peels the last iteration off each innermost loop whose exits are several, and all counted. The
/// loops must be canonical, and stay so.
void peelEarlyExits(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
