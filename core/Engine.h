//===- Engine.h - Differentiating a whole program -------------------------===//
//
// The engine turns the functions that a request reaches into their derivatives, in the phases that
// differentiate() lists. It never changes the user's functions. It works on clones, generates
// variants from them, and deletes the clones at the end.
//
// Each folder of core/ includes only CallHandler.h and the folders before it in this list:
//
//   support     LLVM's passes, messages, calls of the runtime, debugging aids
//   shadow      where a derivative lives
//   program     the clones of one mode, and their calling convention
//   rules       the derivative of each instruction and of libm
//   normalize   making the clones, and bringing them into one form
//   shortcuts   the slopes that a test for a special value would lose
//   analysis    facts about the clones, found without changing them
//   reports     refusals, and what EBB_EXPLAIN and EBB_FIND_NAN print
//   versioning  loops that are tested for overlap at run time
//   plan        all decisions about the reverse sweep
//   tangent     forward mode
//   adjoint     the variants, with both sweeps of reverse mode
//   tuning      what only makes the derivatives faster
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ENGINE_H
#define EBB_CORE_ENGINE_H

#include "core/program/Program.h"

namespace ebb {

class Optimizer;

/// Generates the derivatives, in the program's mode, of the roots and of all that they reach, and
/// registers them with the runtime. `AddressTaken` lists the possible targets of indirect calls.
void differentiate(Program &P, llvm::ArrayRef<Callback> Roots,
                   llvm::ArrayRef<llvm::Function *> AddressTaken, Optimizer &Opt);

} // namespace ebb

#endif
