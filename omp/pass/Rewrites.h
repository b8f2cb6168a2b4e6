//===- Rewrites.h - The OpenMP handler's changes to clones ----------------===//

#ifndef EBB_OMP_PASS_REWRITES_H
#define EBB_OMP_PASS_REWRITES_H

#include "core/CallHandler.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueHandle.h"

namespace ebb::omp {

inline llvm::StringRef calleeName(const llvm::CallBase &Call) {
  return Call.getCalledOperand()->getName();
}

inline bool calls(const llvm::Instruction &I, llvm::StringRef Name) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  return Call && calleeName(*Call) == Name;
}

/// Rewrites the regions, reductions and loop bounds of a clone. Returns whether it changed.
bool prepareRegions(llvm::Function &Clone);

/// Rewrites a call that begins or ends a reduction. Returns whether it was one.
bool rewriteReduction(llvm::CallInst &Call);

/// A plain variable that some thread waits on.
struct Flag {
  /// The global that holds it. Null if it is reached through a pointer.
  llvm::WeakVH Object;
  llvm::Type *Polled;
};

/// Tells the runtime of each test by which a loop waits on a plain variable. It comes before the
/// optimiser, which would take the test out of the loop. Returns whether it changed the clone.
bool markSpins(llvm::Function &Clone, llvm::SmallVectorImpl<Flag> &Found);

/// Orders each write of a concurrent clone that may set one of those flags, as a flush would.
void releaseFlags(llvm::Function &Clone, llvm::ArrayRef<Flag> Flags);

/// Makes each thread run its share of a stencil in a few pieces.
void cutStencils(llvm::Function &Clone);

/// Brackets the accesses by which concurrent clones synchronise without a call.
void orderAtomics(llvm::ArrayRef<CloneInfo> Clones, Mode M);

} // namespace ebb::omp

#endif
