//===- Privacy.h - Memory that only one thread can reach ------------------===//
//
// A thread of a team often has scratch arrays of its own, on its stack or from the heap, and hands
// them to its callees. No other thread adds to their adjoints, so those need no lock or cache.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_MEMORY_PRIVACY_H
#define EBB_CORE_MEMORY_PRIVACY_H

namespace llvm {
class Instruction;
} // namespace llvm

namespace ebb {

class PointsTo;
class Program;

/// Notes it on the loads of the clones that threads may run.
void notePrivateLoads(const Program &P, PointsTo &Solved);

bool readsPrivateMemory(const llvm::Instruction &Load);

} // namespace ebb

#endif
