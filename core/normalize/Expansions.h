//===- Expansions.h - Compound operations, as plain ones ------------------===//
//
// Each operation that needs a rule of its own is one more that could be wrong. So those that can be
// said in plain loads, stores and arithmetic are rewritten that way, with the same values.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_EXPANSIONS_H
#define EBB_CORE_NORMALIZE_EXPANSIONS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

/// Makes the calls of libm pure: those that return results through pointers become several.
/// Returns whether it changed the function.
bool expandMathCalls(llvm::Function &F, const Program &P);

/// Leaves a clone with no reductions, masked accesses, small copies or atomics that would need
/// rules of their own, and with no hints that would be false for its variants. The optimiser would
/// undo this, so it comes last.
void expandInstructions(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
