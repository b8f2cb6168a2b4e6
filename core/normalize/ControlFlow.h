//===- ControlFlow.h - Flow that can be walked backwards ------------------===//

#ifndef EBB_CORE_NORMALIZE_CONTROLFLOW_H
#define EBB_CORE_NORMALIZE_CONTROLFLOW_H

#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class BasicBlock;
class Function;
class ReturnInst;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

/// Gives each model at most one return, natural loops in LCSSA form, and a block of its own after
/// each invoke. In reverse mode, an exception that some model catches also passes through the
/// return's block on its way out, so that the reverse sweep has one place to start.
void normalizeControlFlow(Program &P, Optimizer &Opt);

/// The function's one return, if it has any.
llvm::ReturnInst *findReturn(llvm::Function &F);

/// The blocks from which a return can be reached. The others lead to an abort, or to an exception
/// that ends the request, so they are never reversed.
using BlockSet = llvm::SmallPtrSet<const llvm::BasicBlock *, 32>;
BlockSet findLiveBlocks(const llvm::Function &F);

} // namespace ebb

#endif
