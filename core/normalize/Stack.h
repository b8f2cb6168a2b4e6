//===- Stack.h - The derivatives of stack objects -------------------------===//
//
// A stack object whose address goes nowhere keeps its derivatives in a local slot of the generated
// function. The others use the mirror of the stack, which their predecessors and successors at the
// same address use too. So each is cleared where its derivatives' life begins: at its own beginning
// in forward mode, and at its end in reverse mode.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_STACK_H
#define EBB_CORE_NORMALIZE_STACK_H

#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class AllocaInst;
class CallBase;
class Function;
class Value;
} // namespace llvm

namespace ebb {

class Program;

class LocalObjects {
public:
  LocalObjects(llvm::Function &F, const Program &P);

  /// The local object that a pointer points into, or null.
  const llvm::AllocaInst *objectOf(const llvm::Value *Pointer) const;

private:
  llvm::SmallPtrSet<const llvm::AllocaInst *, 8> Objects;
};

/// Inserts the clears, as calls of __ebb_clear, which only derivative code keeps.
void insertStackClears(llvm::Function &F, const Program &P);
bool isStackClear(const llvm::CallBase &Call);

} // namespace ebb

#endif
