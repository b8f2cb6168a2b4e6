//===- Slices.h - The dimensions of an array that a nest goes along -------===//
//
// A nest may go along only some of an array's dimensions. One over a thread's share of `q(i,j,k,m)`
// reaches a *slice* for each component, and one over a row of a 3-D stencil a slice in each of
// three planes. A single range would hold all that lies between those, and overlap the other
// threads'.
//
// The dimensions show as products of extents in the offsets. All here is a guess, which only
// decides what a loop's test asks at run time.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_SLICES_H
#define EBB_CORE_ANALYSIS_SLICES_H

namespace llvm {
class Loop;
class SCEV;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// What to make of slices with no gap between them, as are the columns of a whole matrix.
enum class Adjoining { AreOne, AreApart };

/// Whether two offsets differ in a dimension that neither a nest nor the loop around it goes along.
bool areOtherSlices(const llvm::SCEV *X, const llvm::SCEV *Y, const llvm::Loop &Nest,
                    Adjoining Counts, llvm::ScalarEvolution &SE);

/// Whether a nest takes an offset along rows that lie far apart, since it leaves out a dimension
/// between two of its own. A thread covers only its share of the outermost loop.
bool leavesGaps(const llvm::SCEV *Offset, const llvm::Loop &Nest, bool Concurrent,
                llvm::ScalarEvolution &SE);

} // namespace ebb

#endif
