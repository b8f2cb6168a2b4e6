//===- Powers.h - The slope of pow in a vector loop -----------------------===//
//
// x^(y-1) is x^y / x in all but extreme cases, and __ebb_lower_power calls pow only in those. But
// the vectoriser passes over a loop with a function that it does not know, and turns a branch round
// pow into an unconditional call. So it is shown a pow whose exponent is nearly always zero, and
// the branch is put in afterwards.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_POWERS_H
#define EBB_CORE_TUNING_POWERS_H

namespace llvm {
class Function;
class LoopInfo;
} // namespace llvm

namespace ebb {

/// Comes before vectorisation.
void expandLowerPowers(llvm::Function &F, const llvm::LoopInfo &Loops);

/// Comes after it. Returns whether it has changed the function.
bool skipZerothPowers(llvm::Function &F);

} // namespace ebb

#endif
