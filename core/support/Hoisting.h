//===- Hoisting.h - Computing a value earlier -----------------------------===//

#ifndef EBB_CORE_SUPPORT_HOISTING_H
#define EBB_CORE_SUPPORT_HOISTING_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class AAResults;
class DominatorTree;
class Instruction;
class Value;
} // namespace llvm

namespace ebb {

/// Moves a value's arithmetic up to a point that dominates it, as far as that is safe. Returns
/// whether the value is then known there. Given `Aliases`, loads of the point's block move too.
bool hoistAbove(llvm::Value *V, llvm::Instruction &Point, const llvm::DominatorTree &Dominators,
                llvm::AAResults *Aliases = nullptr);

/// Where a branch reads `u[i + 1]`, GVN moves the loop's own `i + 1` into both of its arms, and
/// makes it `n + 1` where `i == n`. The loop then has no trip count. This computes such an index
/// once again, above the branch.
struct HoistCommonIndicesPass : llvm::PassInfoMixin<HoistCommonIndicesPass> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
};

} // namespace ebb

#endif
