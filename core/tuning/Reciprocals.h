//===- Reciprocals.h - Taking partials off the divider --------------------===//
//
// The slope of a quotient or a root is a reciprocal, so a reverse loop divides about twice as often
// as its primal. AVX-512 has one divider, which takes 16 cycles for a vector. An estimate and two
// of Newton's steps take three, and are right to the last bit or so.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_RECIPROCALS_H
#define EBB_CORE_TUNING_RECIPROCALS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

/// Does that in the blocks of a vectorised reverse sweep that would wait for the divider. A
/// division of the primal's, which may decide a branch, keeps its bits.
void estimateReciprocals(llvm::Function &F);

} // namespace ebb

#endif
