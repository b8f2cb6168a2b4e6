//===- Inspector.h - Measuring a loop nest before it runs -----------------===//

#ifndef EBB_CORE_NORMALIZE_INSPECTOR_H
#define EBB_CORE_NORMALIZE_INSPECTOR_H

#include "core/analysis/Footprint.h"

namespace llvm {
class AllocaInst;
} // namespace llvm

namespace ebb {

/// The addresses [Begin, End) of a group, and how many bytes its accesses move, all as i64.
struct Extent {
  llvm::Value *Begin, *End, *Traffic;
  /// Whether each row starts beyond all the earlier ones. False where that cannot be told.
  llvm::Value *RowsAscend;
};

/// Turns a nest into its inspector, which goes on to the empty block `Done`, and returns the extent
/// of each group there. Where the nest would abort or throw, the inspector goes to `GiveUp`. It
/// adds the stack slots that it makes to `Variables`, for the caller to promote.
llvm::SmallVector<Extent> turnIntoInspector(llvm::Loop &Nest, const Footprint &Shape,
                                            const FootprintContext &Context, llvm::BasicBlock &Done,
                                            llvm::BasicBlock &GiveUp,
                                            llvm::SmallVectorImpl<llvm::AllocaInst *> &Variables);

} // namespace ebb

#endif
