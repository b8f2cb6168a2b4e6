//===- Moves.h - Terms that move a derivative's bytes ---------------------===//
//
// Shuffles, casts and selections compute nothing, and only put a value's bytes in other places. The
// tangent's bytes go the same way, and the adjoint's go back. Bytes that come from nowhere are
// zero.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_MOVES_H
#define EBB_CORE_RULES_MOVES_H

#include "core/rules/Term.h"

namespace ebb {

/// Applies a term of `I` that is not arithmetic, or its transpose, to a derivative in plane `P`.
llvm::Value *applyMove(llvm::IRBuilderBase &B, const Term &T, const llvm::Instruction &I,
                       llvm::Value *D, Plane P, bool Transposed);

} // namespace ebb

#endif
