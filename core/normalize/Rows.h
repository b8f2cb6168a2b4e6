//===- Rows.h - Loops that divide their counter ---------------------------===//
//
// OpenMP's `collapse` makes one loop of a nest, and finds each cell's row and column by dividing
// the counter. A periodic boundary takes a remainder too. Such addresses move in no even steps. So
// the loop becomes a nest again, whose inner loop runs for as long as the quotients stay the same.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_ROWS_H
#define EBB_CORE_NORMALIZE_ROWS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Does so for each innermost loop. Returns whether it has split any.
bool splitIntoRows(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
