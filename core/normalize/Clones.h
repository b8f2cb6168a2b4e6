//===- Clones.h - From requests to clones ---------------------------------===//
//
// Differentiation changes a function freely, while plain calls must find it as it was. So each
// function that a request reaches is cloned, once for each mode. Afterwards every clone is
// reachable from a root, and none has an indirect call: those go through the runtime.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_CLONES_H
#define EBB_CORE_NORMALIZE_CLONES_H

#include "core/program/Program.h"

namespace ebb {

class Optimizer;

/// The attribute of a call whose callback goes on after it has returned. Any code of a request that
/// reaches such a call may then run beside other threads.
inline constexpr llvm::StringLiteral StartsThread = "ebb-starts-thread";

/// Fills the program with the clones of all that the roots reach, and links them into a call graph.
/// `AddressTaken` lists the possible targets of indirect calls.
void buildClones(Program &P, llvm::ArrayRef<Callback> Roots,
                 llvm::ArrayRef<llvm::Function *> AddressTaken, Optimizer &Opt);

/// Notes that a function has been compiled at -O3. Its clone is simplified only if it changes.
void markOptimized(llvm::Function &F);

} // namespace ebb

#endif
