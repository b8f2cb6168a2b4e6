//===- TapeLayout.h - The tape, for its writer and its reader -------------===//
//
// Each call has a frame on the tape, and so has each iteration of a loop. A value is stored once,
// where it is computed, in the frame of its innermost loop. A frame also holds the frames of the
// loops and calls within it, so the reverse sweep finds everything from one pointer.
//
// A counted loop takes one slab for all its frames and indexes it by iteration. The slab has a
// column for each slot if the loop may vectorise, and otherwise a row for each iteration. Any other
// loop allocates frame by frame, and links each to the one before.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_TAPELAYOUT_H
#define EBB_CORE_ADJOINT_TAPELAYOUT_H

#include "core/plan/Plan.h"

#include "llvm/IR/IRBuilder.h"

namespace ebb {

class TapeLayout {
public:
  enum SlotKind : unsigned {
    ValueOf,  ///< A taped value.
    RecordOf, ///< A call's frame or actions.
    FramesOf, ///< A loop's slab, or its latest frame.
    LastOf,   ///< The last iteration of a loop that is not counted.
    LinkOf    ///< In a frame of such a loop, the one before.
  };
  struct Slot {
    const void *Owner;
    SlotKind Kind;
  };

  /// Where generated code stands in a scope: a loop, or null for the function. A counted loop's
  /// `Base` is its slab. Only it needs the other two.
  struct Cursor {
    llvm::Value *Base = nullptr, *Iteration = nullptr, *Last = nullptr;
  };

  explicit TapeLayout(const Plan &ThePlan);

  bool hasFrame(const llvm::Loop *Scope) const { return Frames.contains(Scope); }
  const llvm::Loop *scopeOf(Slot S) const { return placeOf(S).Scope; }

  /// The bytes of a frame, or of a counted loop's slab, and their allocation.
  llvm::Value *emitSize(llvm::IRBuilderBase &B, const llvm::Loop *Scope, llvm::Value *Last) const;
  llvm::Value *emitAllocation(llvm::IRBuilderBase &B, const llvm::Loop *Scope,
                              llvm::Value *Last) const;
  llvm::Value *emitAddress(llvm::IRBuilderBase &B, Slot S, Cursor At) const;
  void emitStore(llvm::IRBuilderBase &B, Slot S, Cursor At, llvm::Value *V) const;
  llvm::Value *emitLoad(llvm::IRBuilderBase &B, Slot S, Cursor At) const;

private:
  struct Place {
    const llvm::Loop *Scope;
    llvm::Type *Held;
    uint64_t Offset = 0;
  };
  struct Frame {
    enum { Single, Rows, Columns } Order = Single;
    uint64_t Size = 0;
  };

  const Place &placeOf(Slot S) const {
    const auto *Found = Places.find({S.Owner, S.Kind});
    assert(Found != Places.end() && "the plan has no such slot");
    return Found->second;
  }
  void add(Slot S, const llvm::Loop *Scope, llvm::Type *Held);

  const llvm::DataLayout &DL;
  llvm::MapVector<std::pair<const void *, unsigned>, Place> Places;
  llvm::DenseMap<const llvm::Loop *, Frame> Frames;
};

} // namespace ebb

#endif
