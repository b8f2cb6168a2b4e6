//===- Calls.h - One calling convention for all clones --------------------===//
//
// The back end copies by-value structs and spills variadic arguments where no instruction shows it,
// so their derivatives would stay behind. Clones do both in plain IR. An indirect call goes through
// the runtime, with its arguments in a pack (see abi::Entry).
//
// LLVM's ExpandVariadics would do the same for variadic calls, but it knows no x86-64 va_list, and
// leaves a module for that target as it is.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PROGRAM_CALLS_H
#define EBB_CORE_PROGRAM_CALLS_H

#include "core/support/Runtime.h"

/// Emits the call of a runtime function that does not throw, by its C++ declaration.
#define EBB_EMIT(Builder, Name, ...)                                                               \
  emitEffect(Builder, EBB_DECLARE(*(Builder).GetInsertBlock()->getModule(), Name), {__VA_ARGS__})

namespace ebb {

/// The calls of a function, as a list that stays valid while the function changes.
llvm::SmallVector<llvm::CallBase *> callsIn(llvm::Function &F);
/// The same for the calls of the function with this name.
llvm::SmallVector<llvm::CallBase *> callsOf(const llvm::Module &M, const llvm::Twine &Name);

/// The function that a call names, even if it calls it by another type. Null if it is indirect.
llvm::Function *calleeOf(const llvm::CallBase &Call);
/// The name of that function if it has no source, and otherwise empty.
llvm::StringRef declaredName(const llvm::CallBase &Call);

/// A *report* is a call that only tells the user something, as a warning in a loop does. It writes
/// no memory that the program reads, and has no reverse, so the loop around it can be versioned.
void markReport(llvm::CallBase &Call);
bool isReport(const llvm::Instruction &I);

llvm::CallInst *emitEffect(llvm::IRBuilderBase &B, llvm::FunctionCallee Callee,
                           llvm::ArrayRef<llvm::Value *> Arguments);
llvm::AllocaInst *createStackSlot(llvm::Function &F, llvm::Type *T, llvm::MaybeAlign Least = {});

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
/// The same, and erases `Old`.
llvm::CallBase &replaceCall(llvm::CallBase &Old, llvm::FunctionCallee Callee,
                            llvm::ArrayRef<llvm::Value *> Arguments);

/// Forgets what a function's attributes say about its effects, which its variants do not share.
void dropEffectAttributes(llvm::Function &F);

} // namespace ebb

#endif
