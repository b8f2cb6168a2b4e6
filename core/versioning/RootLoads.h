//===- RootLoads.h - Loading an array's address before its loop -----------===//
//
// Programs keep their arrays in structs, and load the pointers and sizes anew in each iteration. A
// loop can be measured only if the bases of its arrays are fixed. LICM leaves such a load where it
// is if a store might change it, or if only some iterations get to it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_ROOTLOADS_H
#define EBB_CORE_VERSIONING_ROOTLOADS_H

#include "core/analysis/Footprint.h"

namespace ebb {

/// Does those loads before the loop, and has the loop use their results. One that the loop might
/// not get to tries its address first. Calls that might change them are assumed not to be reached.
/// In the fallback of a loop that has two ways, `Taken` is the one that is still to be versioned.
void assumeRootsStay(llvm::Loop &TheLoop, const FootprintContext &Context, Assumptions &Assumed,
                     llvm::BasicBlock *Taken);

/// An address that is loaded again from constant memory would be a second name for its array, whose
/// groups would then seem to overlap those of the first. The loops stay canonical.
void mergeConstantRoots(llvm::Function &F, const llvm::DominatorTree &Dominators,
                        const llvm::LoopInfo &Loops);

} // namespace ebb

#endif
