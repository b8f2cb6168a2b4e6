//===- RootLoads.h - Loading an array's address before its loop -----------===//

#ifndef EBB_CORE_NORMALIZE_ROOTLOADS_H
#define EBB_CORE_NORMALIZE_ROOTLOADS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Moves loads of a struct's pointers and sizes out of the loops that cannot change them, where
/// LICM would not because only some iterations get to them. A nest can be measured only if the
/// bases of its arrays are fixed.
void hoistRootLoads(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
