//===- RealIndices.h - Indices that are computed from reals ---------------===//
//
// A particle finds its cell by `(int)x[p]`, and a semi-Lagrangian scheme its departure point in
// much the same way. An inspector (Footprint.h) leaves all other reals aside, but follows these, so
// that the grid has a range and one copy of it serves all the reads.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_REALINDICES_H
#define EBB_CORE_ANALYSIS_REALINDICES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SetVector.h"

namespace llvm {
class Instruction;
class LoadInst;
class Loop;
} // namespace llvm

namespace ebb {

struct RealIndices {
  /// The loads and the arithmetic that lead to such indices, and the conversions.
  llvm::SmallSetVector<llvm::Instruction *, 8> Followed;
  /// Where an inspector must stop. Some have other uses for those reals. The others would act on
  /// an index, which is garbage if the loop turns out to overwrite its reals.
  llvm::SmallVector<llvm::Instruction *> Limits;
};

/// `IsForeseen` says whether a load finds what was there before the loop, if the groups are apart.
RealIndices findRealIndices(const llvm::Loop &L,
                            llvm::function_ref<bool(const llvm::LoadInst &)> IsForeseen);

} // namespace ebb

#endif
