//===- Partition.h - Which functions are compiled together ----------------===//
//
// A *partition* is a set of functions that is optimised and compiled apart from the program's
// module. It is the home of its roots, and has copies of all that the inliner might take into them:
// small functions, and those with one caller. Variables stay in the module, and so do the few
// functions that are tied to it. Where a partition ends depends only on its last root, so an edit
// to one function does not move the others to new partitions.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_PARTITION_H
#define EBB_DRIVER_BACKEND_PARTITION_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

#include <vector>

namespace ebb {

struct Partition {
  llvm::SmallVector<llvm::Function *> Roots, Copies;
  /// The private functions that nothing else calls, and which so need not be copied.
  llvm::SmallVector<llvm::Function *> Helpers;
  /// Its instructions, were all copies inlined.
  uint64_t Size = 0;
};

struct Partitioning {
  std::vector<Partition> Partitions;
  /// The functions of which their callers' partitions have copies.
  llvm::DenseSet<const llvm::Function *> Copied;
  /// Those of them that have no home.
  llvm::DenseSet<const llvm::Function *> Private;
  /// What means nothing outside the module, and is neither moved nor copied.
  llvm::DenseSet<const llvm::GlobalValue *> Tied;
};

/// Plans the partitions, and changes nothing.
Partitioning planPartitions(llvm::Module &M);

} // namespace ebb

#endif
