//===- Contraction.h - Rounding that is the same in every sweep -----------===//
//
// A flag such as `contract` or `reassoc` leaves the rounding to whichever pass comes later. The
// plain function, its tangent, its taping sweep and its replay are optimised apart, so each might
// round in its own way, and then take its own branch at a tie. These functions make the choice
// once, and remove the flags.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_NORMALIZE_CONTRACTION_H
#define EBB_CORE_NORMALIZE_CONTRACTION_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

/// Fuses the products and sums that the back end would fuse, and forbids it to fuse any others.
/// It leaves alone what may also be reordered, so that plain code loses no speed.
void settleContraction(llvm::Function &F);

/// The same for all arithmetic, which then has no fast-math flags at all.
void settleRounding(llvm::Function &F);

} // namespace ebb

#endif
