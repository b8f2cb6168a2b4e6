//===- LoopTest.h - Whether a versioned loop may run ----------------------===//
//
// The test stands between a loop's inspector and its two versions. It holds the measured ranges
// against each other, and against what the versioned loop assumes.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_LOOPTEST_H
#define EBB_CORE_VERSIONING_LOOPTEST_H

#include "core/versioning/Inspector.h"
#include "core/versioning/LoopVersioning.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ebb {

/// LLVM loses the alignment of the fields of a struct that is passed by value, and a real that may
/// be misaligned is slow in reverse. This gives the versioned loop's accesses their alignment back,
/// and returns the condition for that.
llvm::Value *emitAlignmentTest(llvm::IRBuilderBase &B, const llvm::Loop &TheLoop,
                               llvm::ScalarEvolution &SE, llvm::ValueToValueMapTy &Versioned);

/// Gives each group its range and the parts of the test that the plan may want, and returns the
/// whole test. The groups run parallel to the footprint's, and the ranges are the inspector's.
llvm::Value *emitRangeTest(llvm::IRBuilderBase &B, const Footprint &Accessed,
                           llvm::ArrayRef<AccessGroup *> Groups, llvm::ArrayRef<AccessRange> Ranges,
                           bool Reverses);

} // namespace ebb

#endif
