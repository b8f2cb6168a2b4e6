//===- Inactive.h - Calls of inactive functions ---------------------------===//

#ifndef EBB_LIBRARIES_PASS_INACTIVE_H
#define EBB_LIBRARIES_PASS_INACTIVE_H

#include "core/CallHandler.h"

namespace ebb {

/// Replaces a call in a clone by one whose writes and exception the runtime learns of, and which
/// replays leave out. `Name` is the function's, for messages.
void superviseInactiveCall(llvm::CallBase &Call, llvm::StringRef Name, Mode Direction);

/// The symbol that a call leads to, whether it has been replaced in that way or not. Both calls
/// have the same arguments. Empty for a function with source.
llvm::StringRef foreignCalleeName(const llvm::CallBase &Call);

/// Tells the runtime which objects the arguments of such calls point into, as far as inlining has
/// shown that. Returns whether it changed the clone.
bool identifyPassedObjects(llvm::Function &Clone);

/// The rules of the functions that superviseInactiveCall inserts.
std::optional<CallRule> ruleForSupervision(const llvm::Function &Callee);

} // namespace ebb

#endif
