//===- Inspector.h - Measuring a loop nest before it runs -----------------===//
//
// An inspector is a loop with nothing left but its control and its addresses. It runs before the
// loop itself, and measures the access range of each group (see analysis/Footprint.h). It writes
// none of the program's memory.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_INSPECTOR_H
#define EBB_CORE_VERSIONING_INSPECTOR_H

#include "core/analysis/Footprint.h"

namespace llvm {
class AllocaInst;
} // namespace llvm

namespace ebb {

/// The addresses [Begin, End) of a group, and how many bytes its accesses move, all as i64.
struct AccessRange {
  llvm::Value *Begin, *End, *Traffic;
  /// Whether each row starts beyond all the earlier ones. False where that cannot be told.
  llvm::Value *RowsAscend;
};

/// Turns a loop into its inspector, which goes on to the empty block `Done`, and returns the range
/// of each group there, and last that of the wide indices. Where the loop would abort or throw, the
/// inspector goes to `GiveUp`. It adds the stack slots that it makes to `Variables`, for the caller
/// to promote.
llvm::SmallVector<AccessRange>
turnIntoInspector(llvm::Loop &TheLoop, const Footprint &Accessed, const FootprintContext &Context,
                  llvm::BasicBlock &Done, llvm::BasicBlock &GiveUp,
                  llvm::SmallVectorImpl<llvm::AllocaInst *> &Variables);

} // namespace ebb

#endif
