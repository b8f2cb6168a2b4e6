//===- Privacy.h - Memory that only one thread can reach ------------------===//
//
// A thread of a team often has scratch arrays of its own, on its stack or from the heap, and hands
// them to its callees. No other thread adds to their adjoints, so those need no lock or cache.
// A store to them need not look into the cache either, unless some load may reach both them and
// shared memory.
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

/// Notes it on the loads, stores and copies of the clones that threads may run.
void notePrivateAccesses(const Program &P, PointsTo &Solved);

bool isPrivate(const llvm::Instruction &Access);
void copyPrivacy(const llvm::Instruction &From, llvm::Instruction &To);

} // namespace ebb

#endif
