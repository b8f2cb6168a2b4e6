//===- Planes.h - Which derivatives a value has, and their types ----------===//
//
// A value has one derivative for each plane of the mirror. In its own plane, a real's derivative is
// a real. Anything else that is wide enough may be a real in transit, so its derivative is an
// integer with the bytes that the mirror would hold for it.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHADOW_PLANES_H
#define EBB_CORE_SHADOW_PLANES_H

#include "runtime/abi/abi.h"

#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace llvm {
class IRBuilderBase;
class LLVMContext;
class Type;
class Value;
} // namespace llvm

namespace ebb {

using Plane = abi::PlaneIndex;

class PlaneSet {
public:
  PlaneSet() = default;
  PlaneSet(Plane P) : Bits(1U << P) {}
  static PlaneSet all() { return PlaneSet(abi::DoublePlane) | abi::FloatPlane; }

  explicit operator bool() const { return Bits != 0; }
  bool contains(Plane P) const { return Bits >> P & 1; }
  unsigned bits() const { return Bits; }
  bool operator==(const PlaneSet &) const = default;
  PlaneSet &operator|=(PlaneSet Other) { return *this = *this | Other; }
  PlaneSet operator|(PlaneSet Other) const { return fromBits(Bits | Other.Bits); }
  PlaneSet operator&(PlaneSet Other) const { return fromBits(Bits & Other.Bits); }

  llvm::SmallVector<Plane, abi::PlaneCount> list() const {
    llvm::SmallVector<Plane, abi::PlaneCount> Members;
    for (Plane P : {abi::DoublePlane, abi::FloatPlane})
      if (contains(P))
        Members.push_back(P);
    return Members;
  }

private:
  static PlaneSet fromBits(unsigned Bits) {
    PlaneSet Set;
    Set.Bits = Bits;
    return Set;
  }
  unsigned Bits = 0;
};

/// One of the derivatives that a sweep carries for each value. Each lane has planes of its own, so
/// its code is that of a single derivative, and the loops around it vectorise as they would for
/// one.
struct Lane {
  unsigned Index, Count;

  /// The place of a plane's offset in abi::ThreadState.
  unsigned channel(Plane P) const { return Index * abi::PlaneCount + P; }
};

/// The plane of a real or of a vector of reals.
std::optional<Plane> planeOf(const llvm::Type *T);

llvm::Type *realType(Plane P, llvm::LLVMContext &Context);
inline unsigned realSize(Plane P) { return P == abi::FloatPlane ? sizeof(float) : sizeof(double); }

/// The planes in which a value of this type can have a derivative.
PlaneSet planesCarriedBy(const llvm::Type *T);

llvm::Type *derivativeType(llvm::Type *T, Plane P);

/// The sum of two derivatives. Null stands for zero.
llvm::Value *emitSum(llvm::IRBuilderBase &B, llvm::Value *X, llvm::Value *Y, Plane P);

/// A product that keeps its place among others. In another order they may overflow or vanish where
/// the primal, which has its scales in hand, does not.
llvm::Value *emitProduct(llvm::IRBuilderBase &B, llvm::Value *X, llvm::Value *Y);

/// Sets the flags of derivative arithmetic: sums may be reordered, and the sign of zero is void.
void allowReassociation(llvm::IRBuilderBase &B);

} // namespace ebb

#endif
