//===- Finiteness.h - Where a NaN enters a derivative ---------------------===//

#ifndef EBB_CORE_RULES_FINITENESS_H
#define EBB_CORE_RULES_FINITENESS_H

#include "llvm/IR/IRBuilder.h"

namespace ebb {

/// Reports the place of `Cause` at run time if it turns finite derivatives into one that is not.
void emitFinitenessCheck(llvm::IRBuilderBase &B, const llvm::Instruction &Cause,
                         llvm::ArrayRef<llvm::Value *> Before, llvm::Value *After);

} // namespace ebb

#endif
