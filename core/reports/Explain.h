//===- Explain.h - What a gradient spends, by source line -----------------===//
//
// Each finding is a remark of the pass "ebb". Under EBB_EXPLAIN generated code also counts how
// often it applies, and the runtime prints the largest counts. Only a run shows which versions of
// the loops matter.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_REPORTS_EXPLAIN_H
#define EBB_CORE_REPORTS_EXPLAIN_H

#include "core/program/Program.h"

#include "llvm/IR/IRBuilder.h"

namespace ebb {

class Optimizer;

/// Whether the build has been asked for a report or for remarks.
bool explainsAnything(const Program &P);

/// The subjects are values of a clone, and the builder stands in a generated function.
void explainTaped(llvm::IRBuilderBase &B, const llvm::Value &Subject, const Program &P);
/// The builder stands just after the call that makes the copy.
void explainCopy(llvm::IRBuilderBase &B, const llvm::Instruction &Load, const Program &P);
void explainLock(llvm::IRBuilderBase &B, const llvm::Instruction &Load, const Program &P);
/// For a reverse function that has been through the vectoriser.
void explainScalarLoops(llvm::Function &Reverse, const Program &P, Optimizer &Opt);

} // namespace ebb

#endif
