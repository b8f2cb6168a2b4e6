//===- Shifts.h - Branches that only add to a real ------------------------===//
//
// A periodic box or an angle is wrapped by `if (x > half) x -= length`. The slope by `x` is one on
// every way, yet its adjoint would have to follow the branches. Written as `x + (x > half ? -length
// : -0.0)`, which is the same number, it passes them by.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_SHIFTS_H
#define EBB_CORE_NORMALIZE_SHIFTS_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;

/// For the loops that choose among a real and its sums with amounts that are fixed in the loop.
void factorOutShifts(llvm::Function &F, Optimizer &Opt);

} // namespace ebb

#endif
