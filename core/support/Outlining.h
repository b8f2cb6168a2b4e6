//===- Outlining.h - Cutting huge functions into parts --------------------===//
//
// Much of LLVM takes time with the square of a function or a block: instruction scheduling, the SLP
// vectoriser, and the search for dead stores among them. Generated models have functions of tens of
// thousands of statements, and their derivatives are several times as long. So stretches of a huge
// function become functions of their own. A loop stays whole unless it is huge itself, so that it
// can still be vectorised.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_OUTLINING_H
#define EBB_CORE_SUPPORT_OUTLINING_H

#include "llvm/IR/Module.h"

namespace ebb {

class Optimizer;

/// Cuts a function whatever its size, unless it does something that needs it in one frame.
void outlineParts(llvm::Function &F, Optimizer &Opt);

/// This comes after differentiation, whose plans therefore see each function whole.
void outlineHugeFunctions(llvm::Module &M, Optimizer &Opt);

} // namespace ebb

#endif
