//===- WideIndices.h - Indices that are taken not to wrap -----------------===//
//
// An `unsigned` index may wrap, and so may an `int` that OpenMP or the optimiser has rewritten. An
// address that is made from one does not move in even steps, as far as any analysis can tell. So a
// versioned loop computes such indices in 64 bits, and its test makes sure that they stay in the
// range of the narrow ones. The two are then equal, since they agree in their low bits.
//
// The same goes for a Fortran pointer or assumed-shape array, whose elements may lie any number of
// bytes apart. The versioned loop takes them to be contiguous. For a view in C or C++, such as
// `data[i * stride0 + j * stride1]`, that is only a guess, and the other case gets a version too.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_WIDEINDICES_H
#define EBB_CORE_ANALYSIS_WIDEINDICES_H

#include "core/analysis/Assumptions.h"

namespace llvm {
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// Gives the accesses of reals in a loop wide indices and known strides, where they need them.
/// The inspector follows no such access, so it is safe whatever the test will find.
void assumeEvenSteps(llvm::Loop &TheLoop, llvm::ScalarEvolution &SE, Assumptions &Assumed,
                     bool MayGuess);

/// An address as it would be with wide indices.
const llvm::SCEV *withWideIndices(const llvm::SCEV *Address, llvm::ScalarEvolution &SE);

} // namespace ebb

#endif
