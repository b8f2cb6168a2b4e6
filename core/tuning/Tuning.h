//===- Tuning.h - Making the variants fast --------------------------------===//
//
// The link's own pipeline optimises generated code as it does the user's. What that would miss is
// done here first: the runtime's helpers are inlined, and the loops are vectorised that only ebb
// knows to be safe. The primal's values stay the same to the last bit.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_TUNING_H
#define EBB_CORE_TUNING_TUNING_H

#include "core/program/Program.h"

namespace ebb {

class Optimizer;

enum class Sweep { Primal, Reverse };

/// Verifies a variant, and marks it for the next. That is quickest
/// just after it is emitted, while it is in the processor's caches.
void tuneVariant(llvm::Function &F, Sweep Runs, const Program &P, Optimizer &Opt);

/// Optimises a marked function, and leaves others alone. This must come before any inlining. It may
/// run on any thread, and on a module that holds just a partition of the program.
void optimizeVariant(llvm::Function &F, Optimizer &Opt);

/// Whether a function is a variant, or has been cut from one.
bool isGenerated(const llvm::Function &F);

/// The lanes of derivatives that a function computes. The user's own functions have none.
unsigned lanesOf(const llvm::Function &F);

/// Whether optimizeVariant has left a function as simple as the link's scalar passes would.
bool isSimplified(const llvm::Function &F);
/// Whether it has been through the loop vectoriser too, and has been cleaned up after that.
bool isVectorized(const llvm::Function &F);

} // namespace ebb

#endif
