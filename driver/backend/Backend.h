//===- Backend.h - Compiling a large program on all cores -----------------===//
//
// The linker optimises and compiles the whole program as one module, on one core, at each link. So
// the functions of a large program are taken out of that module in partitions. Each partition goes
// through the same pipeline on some thread, unless the cache has its object, and the objects join
// the link. The result depends neither on the number of threads nor on what the cache holds.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_BACKEND_H
#define EBB_DRIVER_BACKEND_BACKEND_H

#include "driver/backend/Linker.h"

#include "llvm/IR/Module.h"

namespace ebb {

/// Whether a program is large enough for partitions, and has nothing that needs all of it in one.
bool paysToCut(const llvm::Module &M);

/// Leaves the variables in the module, and the few functions that cannot move.
void compileInPartitions(llvm::Module &M, const Linker &Host);

} // namespace ebb

#endif
