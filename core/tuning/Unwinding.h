//===- Unwinding.h - Letting a failed request leave generated code --------===//
//
// A request whose errors return is given up by an exception of the runtime's (see
// runtime/support/error.h). It may come out of any call, and the program's own handlers and
// destructors must not see it, since they would work on a tape that is in disorder. So generated
// code gets a personality that ignores that exception, and all code gets unwind tables.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_UNWINDING_H
#define EBB_CORE_TUNING_UNWINDING_H

#include "llvm/IR/PassManager.h"

namespace ebb {

/// Must follow all inlining, which does not mix personalities.
struct PrepareUnwindingPass : llvm::PassInfoMixin<PrepareUnwindingPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace ebb

#endif
