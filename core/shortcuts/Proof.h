//===- Proof.h - Whether two ways give the same values --------------------===//
//
// The special values are put into copies of both ways, LLVM optimises them, and they must come out
// as the same code. Beyond what LLVM knows, 0 * x, 0 / x and x - x count as zero for any x, and the
// sign of a zero does not count. Guards.h makes the long way compute by the same rules.
//
// The ways must agree whatever all other numbers are. To agree on the numbers at hand would not do:
// in `if (flag != 0) y += x` they do when x is zero, and yet y has no slope by x.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHORTCUTS_PROOF_H
#define EBB_CORE_SHORTCUTS_PROOF_H

#include "core/shortcuts/Ways.h"

namespace ebb {

/// Whether the long way is the same as the short one under these equalities, and smooth there. A
/// test such as `r == 0 ? 0 : sqrt(r)` is there to avoid a singular point, and so must stay.
bool provesLongWay(const Region &R, bool ShortWhen, llvm::ArrayRef<Equality> Equalities,
                   const Program &P, Optimizer &Opt);

bool isMultiplyAdd(const llvm::Instruction &I);

/// Whether an instruction of a way writes any memory but the way's own temporaries.
bool writesOutside(const llvm::Instruction &I);

} // namespace ebb

#endif
