//===- Reporting.h - Code that reports its writes -------------------------===//

#ifndef EBB_LIBRARIES_PASS_REPORTING_H
#define EBB_LIBRARIES_PASS_REPORTING_H

#include "llvm/IR/IRBuilder.h"

namespace ebb {

/// The attribute of the function that makes an inactive call.
inline constexpr llvm::StringLiteral Reporting = "ebb-reporting";

/// Has a function, and all that it calls, tell the runtime what it writes.
void makeReporting(llvm::Function &Root);

/// The start and the size of the variable or block that a pointer points into, or else null and 0.
std::pair<llvm::Value *, llvm::Value *> emitObject(llvm::IRBuilderBase &B, llvm::Value *Pointer);

/// Whether argument `I` of a call points to memory that the call may write.
bool mayWriteThrough(const llvm::CallBase &Call, unsigned I);

} // namespace ebb

#endif
