//===- Runtimes.h - The runtimes of MPI, OpenMP and BLAS for a JIT --------===//
//
// Each of these needs a library that most hosts do without, so it is a file of its own beside
// libebb-jit.so. It is loaded into the process's global scope, where the host's JIT will find it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_BINDINGS_JIT_RUNTIMES_H
#define EBB_BINDINGS_JIT_RUNTIMES_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace ebb {

/// Loads those that a differentiated module calls.
llvm::Error loadRuntimes(const llvm::Module &M);

} // namespace ebb

#endif
