//===- Subscripts.h - Subscripts do not overflow --------------------------===//

#ifndef EBB_FORTRAN_SUBSCRIPTS_H
#define EBB_FORTRAN_SUBSCRIPTS_H

namespace llvm {
class Module;
} // namespace llvm

namespace ebb::fortran {

/// flang 19 lets the `i + 1` of `u(i + 1)` wrap, so LLVM cannot tell that it is the neighbour of
/// `u(i)`. This marks the arithmetic of subscripts as the standard has it, in a module as flang
/// emits it. All other integer arithmetic still wraps. Returns whether it changed the module.
bool forbidOverflowInSubscripts(llvm::Module &M);

} // namespace ebb::fortran

#endif
