//===- Guards.h - A long way that is safe to take -------------------------===//
//
// A program that skips work may rely on that. With a zero factor, a matrix may be full of NaNs, or
// be a null pointer. So on the long way zero times anything is zero, and an address is tried before
// it is used. Where one is invalid, or a check fails, the factor cannot be one that varies. The
// long way then gives up, by returning `false`, and the short way runs after all.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHORTCUTS_GUARDS_H
#define EBB_CORE_SHORTCUTS_GUARDS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// Guards a copy of a long way. If its stores may change memory, it must not give up after one.
/// Returns whether that could be ensured.
bool guardLongWay(llvm::Function &Way, bool ChangesMemory, Optimizer &Opt);

} // namespace ebb

#endif
