//===- Facts.h - Memory that is passive, or never overwritten -------------===//
//
// Much of what a solver reads is a mesh, a matrix or a coefficient that was set up before the
// request. Whoever writes an adjoint by hand knows two things about it:
//
//  - It is *passive*: no input leads to it, so it needs no derivatives.
//  - It is *constant*: nothing overwrites or frees it, so the reverse sweep can read it in place.
//
// This proves them for the whole program (see PointsTo.h), and notes them on the loads of the
// clones, where they survive the copying of loops.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_FACTS_H
#define EBB_CORE_MEMORY_FACTS_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class CallInst;
class Instruction;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

void noteMemoryFacts(Program &P, Optimizer &Opt);

/// For each of these calls in clones, whether the same analysis finds no input to lead to it.
llvm::SmallVector<bool> haveOnlyPassiveArguments(const Program &P,
                                                 llvm::ArrayRef<llvm::CallInst *> Calls);

bool readsPassiveMemory(const llvm::Instruction &Load);
/// The memory holds the same from the start of a request to the end of its last sweep.
bool readsConstantMemory(const llvm::Instruction &Load);
void markPassive(llvm::Instruction &Load);
void markConstant(llvm::Instruction &Load);
void copyMemoryFacts(const llvm::Instruction &From, llvm::Instruction &To);

} // namespace ebb

#endif
