//===- Assembly.h - Inline assembly that only steers the compiler ---------===//

#ifndef EBB_LIBRARIES_ASSEMBLY_H
#define EBB_LIBRARIES_ASSEMBLY_H

namespace llvm {
class CallBase;
} // namespace llvm

namespace ebb {

/// Replaces a call of inline assembly by generic IR, if it is of a known form. Returns whether it
/// did.
bool maybeRewriteAssembly(llvm::CallBase &Call);

} // namespace ebb

#endif
