//===- InPlace.h - Loops that may be given one array twice ----------------===//
//
// A Krylov solver calls `w = a * x + b * y` with `x` or `y` for `w`. The loop then fails its test
// for overlap. A function gets a clone for such a call (normalize/Specialization.h), but a parallel
// region finds its arrays among its captures. So its loop gets a further version for each operand
// that may be the result.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_INPLACE_H
#define EBB_CORE_VERSIONING_INPLACE_H

#include "core/analysis/Assumptions.h"

namespace llvm {
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// An array that a short loop reads, and the one that it writes at the very same offsets.
struct ArrayPair {
  llvm::Value *Read, *Written;
};

/// Those that are not proved to be apart.
llvm::SmallVector<ArrayPair> findPossiblePairs(const llvm::Loop &L, llvm::ScalarEvolution &SE);

void assumeOneArray(llvm::Loop &L, ArrayPair Pair, llvm::ScalarEvolution &SE, Assumptions &Assumed);

} // namespace ebb

#endif
