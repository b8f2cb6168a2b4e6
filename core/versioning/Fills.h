//===- Fills.h - Short runs of zeros, as the stores that they were --------===//
//
// LLVM makes a memset of `force[i] = {0, 0, 0}`, and the loop around one cannot be versioned.
// Stores of integers would be little better, since they might change the indices that the loop
// loads. So a memset becomes stores only where the function shows that it holds reals.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_FILLS_H
#define EBB_CORE_VERSIONING_FILLS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

void expandSmallFills(llvm::Function &F);

} // namespace ebb

#endif
