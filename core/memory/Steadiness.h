//===- Steadiness.h - Memory that a loop leaves as it is ------------------===//
//
// A force loop reads the positions around each of its cells, and never writes them. They are not
// constant, since each time step moves them, but they are *steady* for one run of that loop. So the
// runtime has to compare them with their copy only once in that run (runtime/tape/copies.cpp). The
// same goes for a matrix in the iterations of a Krylov solver. A steady array also lies apart from
// the loop's stores without a test, so it needs no range.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_STEADINESS_H
#define EBB_CORE_MEMORY_STEADINESS_H

namespace llvm {
class Instruction;
class Loop;
} // namespace llvm

namespace ebb {

class PointsTo;
class Program;

/// Notes it on the loads of the clones, whose loops must keep their nesting from then on.
void noteSteadyLoads(const Program &P, PointsTo &Solved);

/// Whether nothing overwrites what a load reads while this loop around it runs.
bool isSteadyIn(const llvm::Instruction &Load, const llvm::Loop &L);

} // namespace ebb

#endif
