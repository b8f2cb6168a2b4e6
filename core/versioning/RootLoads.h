//===- RootLoads.h - Loading an array's address before its loop -----------===//
//
// Programs keep their arrays in structs, and load the pointers anew in each iteration. This
// prepares such loops for versioning. It moves a load only where the loop cannot change its value.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_ROOTLOADS_H
#define EBB_CORE_VERSIONING_ROOTLOADS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Moves loads of a struct's pointers and sizes out of the loops that cannot change them, where
/// LICM would not because only some iterations get to them. A loop can be measured only if the
/// bases of its arrays are fixed.
void hoistRootLoads(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
