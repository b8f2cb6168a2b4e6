//===- Solitary.h - Functions that talk to no other process ---------------===//

#ifndef EBB_LIBRARIES_SOLITARY_H
#define EBB_LIBRARIES_SOLITARY_H

namespace llvm {
class Value;
} // namespace llvm

namespace ebb {

/// Whether a pointer is null, or a function that is sure to make no call of MPI.
bool isSolitary(const llvm::Value &Pointer);

} // namespace ebb

#endif
