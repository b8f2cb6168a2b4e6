//===- Touches.h - Announcing accesses to the mirror ----------------------===//
//
// A small request is cheap because the runtime knows which derivatives it has touched
// (runtime/shadow/touch_log.h). So generated code announces each access to the mirror before it
// makes it, if the thread's touch log is open. A large request soon closes the log, and must pay
// next to nothing after that. So this runs when all else has been optimised, and adds no
// instruction to an innermost loop:
//
//  - Where a loop's addresses advance evenly, their ranges are announced before it.
//  - A loop with other accesses gets a copy that announces those, and runs while the log is open.
//  - Outside such loops, one test of the log serves all accesses whose addresses are known by then.
//  - Code that would grow too much closes the log instead, and so does code that no small request
//    is likely to run.
//
// An access counts as one to the mirror unless it is known not to be, so a pass that drops alias
// scopes costs time and never a right answer.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_TOUCHES_H
#define EBB_CORE_TUNING_TOUCHES_H

#include "core/adjoint/Variants.h"

#include "llvm/IR/PassManager.h"

namespace ebb {

class Optimizer;

/// Marks the variants that only parallel regions reach, or objectives with hundreds of loops.
void markCodeOfLargeRequests(const Program &P, const VariantTable &Table, Optimizer &Opt);

/// Must run once on all generated code.
struct AnnounceTouchesPass : llvm::PassInfoMixin<AnnounceTouchesPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
  static bool isRequired() { return true; }
};

} // namespace ebb

#endif
