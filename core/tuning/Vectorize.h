//===- Vectorize.h - Vectorising updates that may overlap -----------------===//

#ifndef EBB_CORE_REVERSE_VECTORIZE_H
#define EBB_CORE_REVERSE_VECTORIZE_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Vectorises a simplified reverse sweep, and withdraws the claims of its parallel loops (see
/// LoopPlan::Parallel), which later passes could make false.
void vectorizeReverseSweep(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
