//===- Rewrites.h - The OpenMP handler's changes to models ----------------===//

#ifndef EBB_OMP_REWRITES_H
#define EBB_OMP_REWRITES_H

#include "core/CallHandler.h"

/// Declares a function of runtime/omp/interface.h in a module.
#define EBB_DECLARE_OMP(M, Name) declareRuntimeFunction<decltype(Name)>(M, #Name)

namespace ebb::omp {

/// Rewrites the regions, reductions and loop bounds of a model. Returns whether it changed.
bool prepareRegions(llvm::Function &Model);

/// Brackets the accesses by which concurrent models synchronise without a call.
void orderAtomics(llvm::ArrayRef<ModelInfo> Models, Mode M);

} // namespace ebb::omp

#endif
