//===- InspectorCache.h - Inspecting a mesh once --------------------------===//
//
// An inspector that follows indices takes nearly as long as its loop, and mostly finds what it
// found in the step before. What it finds depends only on the values that enter it and on the
// indices. The tape has a copy of those, so the runtime can tell that nothing has changed:
//
//   if (!recall(words)) inspector;
//   if (the test passes) { copies; remember(words); versioned loop }
//
// See abi::InspectorCacheLayout for the words.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_INSPECTORCACHE_H
#define EBB_CORE_VERSIONING_INSPECTORCACHE_H

#include "core/analysis/Footprint.h"

#include "llvm/IR/IRBuilder.h"

namespace ebb {

struct AccessGroup;

class InspectorCache {
public:
  /// Adds the way past an inspector to `Done`, if it reads indices that the tape can hold.
  /// `Variables` are the inspector's stack slots.
  static std::optional<InspectorCache> bypass(llvm::Loop &Inspector, const Footprint &Accessed,
                                              llvm::ArrayRef<llvm::AllocaInst *> Variables,
                                              llvm::BasicBlock &Done);

  /// Emitted after the groups' copies, which this tells of the ones that were recalled.
  void remember(llvm::IRBuilderBase &B, llvm::ArrayRef<AccessGroup *> Groups) const;

private:
  void store(llvm::IRBuilderBase &B, size_t Word, llvm::Value *V) const;
  llvm::Value *load(llvm::IRBuilderBase &B, size_t Word, llvm::Type *T) const;

  llvm::SmallVector<llvm::Value *> Inputs;
  llvm::SmallVector<llvm::AllocaInst *> Results;
  /// The groups of indices, by their place in the footprint. Each one's range follows from the
  /// inputs and the earlier ones, so that the runtime never compares memory that has since gone.
  llvm::SmallVector<unsigned> Indices;
  llvm::Value *Description = nullptr, *Words = nullptr;
};

} // namespace ebb

#endif
