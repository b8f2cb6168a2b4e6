//===- Parts.h - Turning stretches of a function into functions -----------===//
//
// Thousands of values may pass from one part to another, and as arguments and results they would
// make the caller huge again. So they pass through one stack object, the *spill area*, much as the
// register allocator would have had them. Variables that are still in memory move there too, since
// putting them in registers takes time with their number times the size of the function.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_PARTS_H
#define EBB_CORE_SUPPORT_PARTS_H

#include "llvm/IR/Function.h"

namespace ebb {

/// Blocks that are entered only through the first.
using Part = llvm::SmallVector<llvm::BasicBlock *>;

/// The function's entry block must hold nothing but its stack objects, and no part may hold one.
void extractParts(llvm::Function &F, llvm::ArrayRef<Part> Parts);

bool isPart(const llvm::Function &F);

} // namespace ebb

#endif
