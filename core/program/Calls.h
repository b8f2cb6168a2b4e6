//===- Calls.h - One calling convention for all clones --------------------===//
//
// The back end copies by-value structs and spills variadic arguments where no instruction shows it,
// so their derivatives would stay behind. Clones do both in plain IR. An indirect call goes through
// the runtime, with its arguments in a pack (see abi::Entry).
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PROGRAM_CALLS_H
#define EBB_CORE_PROGRAM_CALLS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class CallBase;
class Function;
class FunctionCallee;
class Value;
} // namespace llvm

namespace ebb {

/// The calls of a function, as a list that stays valid while the function changes.
llvm::SmallVector<llvm::CallBase *> callsIn(llvm::Function &F);

/// The body of a clone: an internal function that copies its by-value arguments itself, and that
/// takes a pointer to its variadic arguments as a last parameter.
llvm::Function &createClone(llvm::Function &Original);

/// Makes a call of a function call its clone.
llvm::CallBase &callClone(llvm::CallBase &Call, llvm::Function &Clone);

/// Has a new function compiled for the same processor, and with the same options, as another.
void copyTargetAttributes(const llvm::Function &From, llvm::Function &To);

/// A new function that takes a pack and calls the target.
llvm::Function &createEntry(llvm::Function &Target);

/// Replaces an indirect call by one of the runtime, which finds the target's entry.
llvm::CallBase &callThroughRuntime(llvm::CallBase &Call);

/// Inserts a call or an invoke like `Old`, before it, with no attributes but its place.
llvm::CallBase &createCallLike(llvm::CallBase &Old, llvm::FunctionCallee Callee,
                               llvm::ArrayRef<llvm::Value *> Arguments);

/// Forgets what a function's attributes say about its effects, which its variants do not share.
void dropEffectAttributes(llvm::Function &F);

} // namespace ebb

#endif
