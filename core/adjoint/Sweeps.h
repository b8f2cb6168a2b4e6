//===- Sweeps.h - The emitters of reverse mode ----------------------------===//
//
// Reverse mode runs a function twice. The forward sweep computes the primal and writes the tape,
// and the reverse sweep reads the tape and carries the adjoints back. Both follow one plan and one
// TapeLayout, and decide nothing. All variants must be declared before any is emitted, since they
// call each other.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_SWEEPS_H
#define EBB_CORE_ADJOINT_SWEEPS_H

#include "core/adjoint/TapeLayout.h"
#include "core/adjoint/Variants.h"

namespace ebb {

/// The primal with no tape, and with the tangents that the clone has. It needs no plan.
void emitUntaped(const Clone &C, const Program &P, const VariantTable &Table);

/// The primal, writing the tape. It is made of the clone's own body, and so comes last.
void emitForwardSweep(const Plan &ThePlan, const TapeLayout &Layout, const ReverseContext &Context,
                      const VariantTable &Table);

/// Fills in the clone's reverse variant.
void emitReverseSweep(llvm::Function &Variant, const Plan &ThePlan, const TapeLayout &Layout,
                      const ReverseContext &Context, const VariantTable &Table);

} // namespace ebb

#endif
