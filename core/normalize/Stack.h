//===- Stack.h - The derivatives of stack objects -------------------------===//
//
// A stack object whose address goes nowhere keeps its derivatives in a local slot of the generated
// function. The others use the mirror of the stack, which their predecessors and successors at the
// same address use too. So each is cleared where its derivatives' life begins: at its own beginning
// for tangents, and at its end for adjoints.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_STACK_H
#define EBB_CORE_NORMALIZE_STACK_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class AllocaInst;
class CallBase;
class Function;
class Instruction;
class IRBuilderBase;
class ReturnInst;
class Value;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

class LocalObjects {
public:
  LocalObjects(llvm::Function &F, const Program &P);

  /// The local object that a pointer points into, or null.
  const llvm::AllocaInst *objectOf(const llvm::Value *Pointer) const;
  /// Whether it points into a stack object that no other thread can reach. That need not be local:
  /// it may be too large, or be copied as a whole.
  bool isUnshared(const llvm::Value *Pointer) const;

private:
  llvm::SmallPtrSet<const llvm::AllocaInst *, 8> Objects, Unshared;
};

/// Notes that an object holds nothing yet at this place. The note is a load that nothing uses.
void markLifetimeStart(llvm::Instruction &Before, llvm::Value &Object);
bool startsLifetime(const llvm::Instruction &I);

/// The stack objects whose derivatives are in the mirror.
llvm::SmallVector<llvm::AllocaInst *> findMirroredObjects(llvm::Function &F, const Program &P);
llvm::Value *emitSizeOf(llvm::IRBuilderBase &B, llvm::AllocaInst &Object);

/// The last place that is passed both by a return and by an exception that will be caught.
llvm::Instruction *endOfFrame(llvm::ReturnInst &Return);

/// Inserts the clears of adjoints, as calls of __ebb_clear, which only the reverse sweep keeps.
void insertStackClears(llvm::Function &F, const Program &P, Optimizer &Opt);
bool isStackClear(const llvm::CallBase &Call);

} // namespace ebb

#endif
