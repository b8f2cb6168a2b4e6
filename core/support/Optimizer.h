//===- Optimizer.h - LLVM's passes and analyses, on one function ----------===//
//
// The engine runs within one module pass, and calls on LLVM's function passes between its phases.
// Nothing tells LLVM's analyses of the engine's own changes. So whoever changes a function must
// forget it, or run a pass on it, before asking for an analysis.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_OPTIMIZER_H
#define EBB_CORE_SUPPORT_OPTIMIZER_H

#include "llvm/IR/Function.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
} // namespace llvm

namespace ebb {

/// Each method first forgets the function's analyses, so callers may have changed it freely.
class Optimizer {
public:
  Optimizer(llvm::PassBuilder &Builder, llvm::FunctionAnalysisManager &Analyses);

  /// Turns stack slots into registers.
  void promote(llvm::Function &F) { run(Promote, F); }
  /// The scalar pipeline, which unrolls small constant loops and vectorises nothing. It carries
  /// no loaded value from one iteration to the next, since a stencil that has become a chain of
  /// phis can no longer be reloaded or gathered.
  void simplify(llvm::Function &F);
  /// The few passes of that which take little time.
  void tidy(llvm::Function &F) { run(Tidy, F); }
  /// The two parts of that which pinned equalities hold up (normalize/Comparisons.h).
  void numberValues(llvm::Function &F) { run(Number, F); }
  void unswitch(llvm::Function &F) { run(Unswitch, F); }
  /// The loop vectoriser, with its run-time checks just before each inner loop.
  void vectorize(llvm::Function &F);
  /// Hands what one iteration stores to the next one's load in a register.
  void forwardStores(llvm::Function &F) { run(Forward, F); }
  void combine(llvm::Function &F) { run(Combine, F); }
  /// Keeps the vectoriser from working on several vectors of iterations at once.
  void forbidInterleaving(llvm::Function &F, size_t LeastSize);
  /// Makes every cycle a natural loop with a preheader and one latch, in LCSSA form.
  void canonicalizeLoops(llvm::Function &F);
  /// Turns masked accesses into branches around plain ones.
  void scalarizeMaskedAccesses(llvm::Function &F);
  void foldConstants(llvm::Function &F) { run(Constants, F); }
  void removeDeadCode(llvm::Function &F) { run(DeadCode, F); }

  template <class Analysis> typename Analysis::Result &get(llvm::Function &F) {
    return Analyses.getResult<Analysis>(F);
  }
  void forget(llvm::Function &F) { Analyses.clear(F, F.getName()); }

private:
  void run(llvm::FunctionPassManager &Passes, llvm::Function &F);

  llvm::FunctionAnalysisManager &Analyses;
  llvm::FunctionPassManager Promote, Simplify, Tidy, Rotate, Vectorize, Forward, Number, Unswitch,
      Combine, Reducible, Loops, Constants, DeadCode;
};

/// Multiplies the vectoriser's limits on a loop's run-time checks, for each function by its own
/// factor.
void scaleVectorizerLimits(llvm::PassInstrumentationCallbacks &Callbacks,
                           unsigned (*FactorOf)(const llvm::Function &));

/// Has the host's own pipeline treat loads as Optimizer::simplify does, from now on.
void keepLoadsInLoops();

} // namespace ebb

#endif
