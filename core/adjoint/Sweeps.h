//===- Sweeps.h - The emitters of reverse mode ----------------------------===//

#ifndef EBB_CORE_REVERSE_SWEEPS_H
#define EBB_CORE_REVERSE_SWEEPS_H

#include "core/Variants.h"
#include "core/reverse/TapeLayout.h"

namespace ebb {

/// The primal with no tape, and with the tangents that the model has. It needs no plan.
void emitUntaped(const Model &M, const Program &P, const VariantTable &Table);

/// The primal, writing the tape.
void emitForwardSweep(const Plan &ThePlan, const TapeLayout &Layout, const ReverseContext &Context,
                      const VariantTable &Table);

/// Fills in the model's reverse variant, or its listing one.
void emitReverseSweep(llvm::Function &Variant, const Plan &ThePlan, const TapeLayout &Layout,
                      const ReverseContext &Context, const VariantTable &Table);

} // namespace ebb

#endif
