//===- LaneOrder.h - Vector loops that run backwards ----------------------===//
//
// The vectoriser keeps the lanes of a vector in the order of their iterations. In a loop that walks
// down through memory, it therefore turns round each vector that it loads or stores. Arithmetic
// does not care for the order, so this keeps the lanes in that of their addresses instead.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_LANEORDER_H
#define EBB_CORE_TUNING_LANEORDER_H

namespace llvm {
class Loop;
} // namespace llvm

namespace ebb {

/// Does so where it saves shuffles, in a loop that has just been vectorised. It leaves pairs of
/// them, which InstCombine removes.
void orderLanesByAddress(llvm::Loop &L);

} // namespace ebb

#endif
