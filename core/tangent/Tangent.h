//===- Tangent.h - Tangents, as part of a clone ---------------------------===//
//
// Each active instruction of a clone is followed by its tangent, in each lane. The mirror holds the
// tangents of memory, so every write to memory is one to the mirror. Those of arguments and results
// pass through a thread-local area, as a sanitizer's shadows do, so no signature changes.
//
// That is all of forward mode. For second order, reverse mode then treats the tangents as it does
// any other passive values, which it tapes, reloads or recomputes.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TANGENT_TANGENT_H
#define EBB_CORE_TANGENT_TANGENT_H

#include "core/analysis/Activity.h"
#include "core/rules/Linearization.h"

namespace llvm {
class GlobalVariable;
} // namespace llvm

namespace ebb {

class VersionedLoops;
struct Clone;

struct TangentPass {
  TangentPass(const Program &P, const Linearization &Terms, const Activity &FirstOrder);

  /// For second order, it adds to `Curvature` too.
  void insertInto(const Clone &C, VersionedLoops &Versions, FactorTangents &Curvature) const;

  const Program &P;
  const Linearization &Terms;
  const Activity &FirstOrder;
  /// The values that have tangents.
  const Activity Active;
  /// The area for arguments and results, and each lane's share of it.
  llvm::GlobalVariable *Area = nullptr;
  uint64_t BytesPerLane = 0;
};

} // namespace ebb

#endif
