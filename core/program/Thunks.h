//===- Thunks.h - One function for all calls of a foreign one -------------===//
//
// A handler may surround a foreign call with dozens of instructions and several stack objects, and
// a Fortran code has thousands of calls for its messages alone. A *thunk* holds one such call for
// all its like, so that the rest is differentiated and compiled once.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_PROGRAM_THUNKS_H
#define EBB_CORE_PROGRAM_THUNKS_H

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class CallInst;
class Function;
class Module;
} // namespace llvm

namespace ebb {

class Program;

/// In CallHandler::lower: has a direct call go through its callee's thunk. Returns the call within
/// the thunk if that is new, and otherwise null.
llvm::CallInst *callThroughThunk(llvm::CallInst &Call);

/// The thunks that the handler at work has made. They become clones when it returns.
llvm::SmallVector<llvm::Function *> findNewThunks(llvm::Module &M);
void adoptThunks(Program &P);

} // namespace ebb

#endif
