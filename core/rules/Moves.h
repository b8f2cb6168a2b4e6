//===- Moves.h - Terms that move a derivative's bytes ---------------------===//

#ifndef EBB_CORE_RULES_MOVES_H
#define EBB_CORE_RULES_MOVES_H

#include "core/rules/Term.h"

namespace ebb {

/// Applies a term of `I` that is not arithmetic, or its transpose, to a derivative in plane `P`.
llvm::Value *applyMove(llvm::IRBuilderBase &B, const Term &T, const llvm::Instruction &I,
                       llvm::Value *D, Plane P, bool Transposed);

} // namespace ebb

#endif
