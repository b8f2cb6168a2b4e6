//===- OrderedReductions.h - Vectorising around the primal's sums ---------===//
//
// The primal must round as it does in a plain run, so its sums keep their order, and that keeps the
// vectoriser from the whole loop. But nothing else in the loop depends on such an *ordered
// reduction*. The rest, tangents included, can be computed in vectors, and handed to the reduction
// one lane after the other.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_ORDEREDREDUCTIONS_H
#define EBB_CORE_TUNING_ORDEREDREDUCTIONS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Runs the vectoriser on a variant that runs the primal, if it has loops that are worth this.
void vectorizeAroundReductions(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
