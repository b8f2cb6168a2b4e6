//===- Engine.h - Differentiating a whole program -------------------------===//

#ifndef EBB_CORE_ENGINE_H
#define EBB_CORE_ENGINE_H

#include "core/Program.h"

namespace ebb {

class Optimizer;

/// Generates the derivatives, in the program's mode, of the roots and of all that they reach, and
/// registers them with the runtime. `AddressTaken` lists the possible targets of indirect calls.
void differentiate(Program &P, llvm::ArrayRef<Callback> Roots,
                   llvm::ArrayRef<llvm::Function *> AddressTaken, Optimizer &Opt);

/// The lanes of derivatives that a function computes. The user's own functions have none.
unsigned lanesOf(const llvm::Function &F);

} // namespace ebb

#endif
