//===- Comparisons.h - Hiding comparisons from the optimiser --------------===//
//
// To LLVM, two equal numbers are the same number. It replaces p by 1 within `if (p == 1)`, swaps
// the arguments of fmax, and turns `a > b ? a : b` into a maximum. Each rewrite keeps the value and
// changes the derivative, since equal numbers need not have equal slopes.
//
// So from the start of compilation until differentiation, whatever decides on a real sees it only
// through a fence, which the optimiser cannot look through and counts as free:
//
//   a == b      becomes   fence(a) == fence(b)
//   fmax(a, b)  becomes   fence(b) > fence(a) || isnan(a) ? b : a
//   fabs(a)     becomes   fabs(fence(a))
//
// What the optimiser learns about fence(a) tells it nothing about the uses of a itself.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_COMPARISONS_H
#define EBB_CORE_NORMALIZE_COMPARISONS_H

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace ebb {

/// Whether a real is a constant or a converted integer, and so needs no fence.
bool hasNoDerivative(const llvm::Value *V);

/// Hides what is not hidden yet, so it may run again whenever the function has changed.
void hideComparisons(llvm::Function &F);

/// Keeps each hidden equality at the choice that it makes. Unswitching and jump threading would
/// copy the code around it for either outcome, and the copies soon differ too much to show a short
/// cut (shortcuts/ShortCuts.h).
void pinEqualities(llvm::Function &F);
/// Such a function is kept from GVN too, so it has to be optimised again once the pins are out.
bool hasPinnedEqualities(const llvm::Function &F);

/// Takes the fences off the numbers that have turned out to be constants or integers, whose
/// comparisons may then fold. Returns whether there were any.
bool revealConstants(llvm::Function &F);

/// Takes all fences off.
void revealComparisons(llvm::Function &F);

/// The number behind a fence, or else the value itself.
llvm::Value *behindFence(llvm::Value *V);

/// The x of which a value is |x|, hidden or not. Otherwise null.
llvm::Value *behindMagnitude(llvm::Value *V);

} // namespace ebb

#endif
