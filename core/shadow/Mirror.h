//===- Mirror.h - Generated code's access to the mirror -------------------===//
//
// The derivative of the real at an address lives at a fixed offset from that address, in the
// *mirror*, so programs need no twin of their data. There is one offset for each plane and lane.
// The runtime chooses them, and they do not change while a generated function runs.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHADOW_MIRROR_H
#define EBB_CORE_SHADOW_MIRROR_H

#include "core/shadow/Planes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/IRBuilder.h"

namespace ebb {

/// A place in one plane of the mirror, or in a local slot that stands for one.
struct MirrorPlace {
  llvm::Value *Address;
  llvm::Align Alignment;
  Plane In;
  Lane Of;
  /// Further alias scopes, if any.
  llvm::MDNode *Within = nullptr, *ApartFrom = nullptr;

  /// The derivative of a value of the primal type `T`.
  llvm::Value *load(llvm::IRBuilderBase &B, llvm::Type *T) const;
  void store(llvm::IRBuilderBase &B, llvm::Type *T, llvm::Value *Derivative) const;
  void clear(llvm::IRBuilderBase &B, llvm::Value *Bytes) const;
  MirrorPlace at(llvm::IRBuilderBase &B, uint64_t Offset) const;
};

/// Calls `Visit` with the type, the indices and the offset of each field that is no aggregate.
void forEachField(llvm::Type *T, const llvm::DataLayout &DL,
                  llvm::function_ref<void(llvm::Type *, llvm::ArrayRef<unsigned>, uint64_t)> Visit);

/// Where the derivatives of one generated function's root pointers live, in one lane.
class Mirror {
public:
  /// Inserts what it needs at the start of the function.
  Mirror(llvm::Function &F, Lane Of) : F(F), Of(Of) {}

  llvm::Value *offset(Plane P);
  /// Whether other threads work on the mirror too, as an i1.
  llvm::Value *isShared();
  /// The zeroed slot of a local object (see normalize/Stack.h).
  llvm::Value *localSlot(const llvm::AllocaInst &Object, Plane P);

  /// A root pointer plus an offset, as a pointer that LLVM takes to be unrelated to it.
  static llvm::Value *shift(llvm::IRBuilderBase &B, llvm::Value *Root, llvm::Value *Offset);

private:
  llvm::Function &F;
  Lane Of;
  llvm::Value *Offsets[abi::PlaneCount] = {};
  llvm::Value *Shared = nullptr;
  llvm::DenseMap<const llvm::AllocaInst *, llvm::Value *> Slots[abi::PlaneCount];
};

} // namespace ebb

#endif
