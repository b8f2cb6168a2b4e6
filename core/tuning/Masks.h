//===- Masks.h - Masks or branches, whichever is cheaper ------------------===//
//
// LLVM always turns a vector loop's branch into a mask, and mostly turns a scalar choice between
// reals into a branch. Derivatives want the opposite in both places.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_MASKS_H
#define EBB_CORE_TUNING_MASKS_H

namespace llvm {
class Function;
class LoopInfo;
} // namespace llvm

namespace ebb {

/// Neighbouring cells mostly take the same way: they are all on land, or have all converged. So a
/// vector loop that stores under a mask skips that work where no lane is on, and does it without
/// the mask where all are. Returns whether any loop has changed, which then needs simplifying.
bool branchOnUniformMasks(const llvm::LoopInfo &Loops);

/// One test for a zero derivative guards many products. LLVM would emit two branches for each, and
/// this makes it a single `and`.
void maskScalarGuards(llvm::Function &F);

} // namespace ebb

#endif
