//===- Finiteness.h - Where a NaN enters a derivative ---------------------===//
//
// One NaN soon spreads through a whole gradient, so only its first appearance tells the cause.
// Under EBB_FIND_NAN the emitters put a check after each step of a derivative. A check changes no
// number.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_REPORTS_FINITENESS_H
#define EBB_CORE_REPORTS_FINITENESS_H

#include "llvm/IR/IRBuilder.h"

namespace ebb {

/// Reports the place of `Cause` at run time if it turns finite derivatives into one that is not.
void emitFinitenessCheck(llvm::IRBuilderBase &B, const llvm::Instruction &Cause,
                         llvm::ArrayRef<llvm::Value *> Before, llvm::Value *After);

} // namespace ebb

#endif
