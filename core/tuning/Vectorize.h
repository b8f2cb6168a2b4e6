//===- Vectorize.h - Vectorising updates that may overlap -----------------===//
//
// A load's reverse adds to memory, at addresses that may overlap between iterations. LLVM would not
// vectorise that, though additions commute. The emitter annotates such loops as parallel, and no
// annotation may outlive this step.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_VECTORIZE_H
#define EBB_CORE_TUNING_VECTORIZE_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Vectorises a simplified reverse sweep, trusting the marks of its parallel loops (see
/// LoopPlan::Parallel). It leaves no annotation behind, since later passes could make one false.
void vectorizeReverseSweep(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
