//===- Rewrites.h - The OpenMP handler's changes to models ----------------===//

#ifndef EBB_OMP_REWRITES_H
#define EBB_OMP_REWRITES_H

#include "core/CallHandler.h"

#include "llvm/IR/Instructions.h"

/// Declares a function of omp/runtime/interface.h in a module.
#define EBB_DECLARE_OMP(M, Name) declareRuntimeFunction<decltype(Name)>(M, #Name)

namespace ebb::omp {

inline llvm::StringRef calleeName(const llvm::CallBase &Call) {
  return Call.getCalledOperand()->getName();
}

inline bool calls(const llvm::Instruction &I, llvm::StringRef Name) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  return Call && calleeName(*Call) == Name;
}

/// Rewrites the regions, reductions and loop bounds of a model. Returns whether it changed.
bool prepareRegions(llvm::Function &Model);

/// Rewrites a call that begins or ends a reduction. Returns whether it was one.
bool rewriteReduction(llvm::CallInst &Call);

/// Tells the runtime of each test by which a loop waits on a plain variable. It comes before the
/// optimiser, which would take the test out of the loop. Returns whether it changed the model.
bool markSpins(llvm::Function &Model);

/// Makes each thread run its share of a stencil in a few pieces.
void cutStencils(llvm::Function &Model);

/// Brackets the accesses by which concurrent models synchronise without a call.
void orderAtomics(llvm::ArrayRef<ModelInfo> Models, Mode M);

} // namespace ebb::omp

#endif
