//===- Unrolling.h - Short loops, and which of them to unroll -------------===//
//
// A loop of a few fixed iterations is one of two things. It may go over the corners or components
// of an element. Unrolled, its arrays become registers, and the loop around it may run in vectors.
// Or it goes along a row of a small tile, and must stay a loop to run in vectors itself.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_UNROLLING_H
#define EBB_CORE_NORMALIZE_UNROLLING_H

namespace llvm {
class Function;
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Asks for the first kind to be unrolled, whatever LLVM's limits. Returns whether there are new
/// ones, for which the function must be simplified again.
bool unrollElementLoops(llvm::Function &F, Optimizer &Opt);

/// Keeps LLVM from unrolling a loop of the second kind, and the loop around it.
void holdIfRow(llvm::Loop &L, llvm::ScalarEvolution &SE);

/// Undoes that in a function, once its derivatives have been made.
void releaseRows(llvm::Function &F);

} // namespace ebb

#endif
