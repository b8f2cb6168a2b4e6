//===- LoopAnalyses.h - LLVM's view of loops, for handlers ----------------===//
//
// Handlers have no analysis manager, so one that works on loops makes this bundle. Making it may
// change the function, since it puts the loops into simplified form. It is out of date once the
// flow changes.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_LOOPANALYSES_H
#define EBB_CORE_SUPPORT_LOOPANALYSES_H

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

namespace ebb {

/// Gives each loop a preheader, one latch and exits of its own.
inline void simplifyLoops(llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators,
                          llvm::ScalarEvolution &Evolution) {
  for (llvm::Loop *Nest : llvm::to_vector(Loops))
    simplifyLoop(Nest, &Dominators, &Loops, &Evolution, nullptr, nullptr, /*PreserveLCSSA=*/false);
}

/// A function's loops in that form, for those who have no analysis manager.
struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &F)
      : Libraries(llvm::Triple(F.getParent()->getTargetTriple())), Library(Libraries),
        Assumptions(F), Dominators(F), Loops(Dominators),
        Evolution(F, Library, Assumptions, Dominators, Loops) {
    simplifyLoops(Loops, Dominators, Evolution);
  }

  llvm::TargetLibraryInfoImpl Libraries;
  llvm::TargetLibraryInfo Library;
  llvm::AssumptionCache Assumptions;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::ScalarEvolution Evolution;
};

} // namespace ebb

#endif
