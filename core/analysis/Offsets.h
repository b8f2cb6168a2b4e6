//===- Offsets.h - How two accesses lie within one array ------------------===//
//
// A loop that updates an array in place reads and writes through one base pointer. Which of those
// accesses are apart shows in their offsets from the base. But for Congruence, all here is a guess,
// which only decides what the loop's test asks at run time.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_OFFSETS_H
#define EBB_CORE_ANALYSIS_OFFSETS_H

#include <cstdint>

namespace llvm {
class Loop;
class SCEV;
class ScalarEvolution;
} // namespace llvm

namespace ebb {

/// An offset is Residue plus a multiple of Modulus, which may be zero.
struct Congruence {
  int64_t Residue = 0, Modulus = 1;
};

Congruence congruenceOf(const llvm::SCEV *Offset);

/// Whether a distance is a constant that stays within a row.
bool isNear(const llvm::SCEV *Distance);

/// Whether an outer loop of a nest takes two offsets through the same rows, or through rows that
/// alternate. Their ranges then overlap, though those of the loops within may not.
bool shareRows(const llvm::SCEV *X, const llvm::SCEV *Y, const llvm::Loop &Nest,
               llvm::ScalarEvolution &SE);

/// Whether an outer loop of a nest picks anew where two offsets start, as a time loop does with the
/// levels of an array. What one reaches in this turn, the other is then likely to in the next.
bool takeTurns(const llvm::SCEV *X, const llvm::SCEV *Y, const llvm::Loop &Nest,
               llvm::ScalarEvolution &SE);

} // namespace ebb

#endif
