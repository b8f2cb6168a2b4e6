//===- TapeLayout.h - The tape, for its writer and its reader -------------===//
//
// Each call has a frame on the tape, and so has each iteration of a loop. A value is stored once,
// where it is computed, in the frame of its innermost loop. A frame also holds the frames of the
// loops and calls within it, so the reverse sweep finds everything from one pointer.
//
// A counted loop takes one slab for all its frames and indexes it by iteration. The slab has a
// column for each slot if the loop may vectorise, and otherwise a row for each iteration. Any other
// loop allocates frame by frame, and links each to the one before. So does a sparse arm, for the
// iterations that take it. What a replay computes has a frame on the reverse sweep's stack.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_TAPELAYOUT_H
#define EBB_CORE_ADJOINT_TAPELAYOUT_H

#include "core/plan/Plan.h"

#include "llvm/IR/IRBuilder.h"

namespace ebb {

class TapeLayout {
public:
  /// What has a frame each time that it runs: a loop's iteration, a sparse arm, or the function,
  /// which is null. The header of a loop stands for the loop's replay.
  using Scope = llvm::PointerUnion<const llvm::Loop *, const llvm::BasicBlock *>;

  enum SlotKind : unsigned {
    ValueOf,  ///< A taped value.
    RecordOf, ///< A call's frame or actions.
    FramesOf, ///< A loop's slab. For linked frames, the one that is reversed first.
    LastOf,   ///< The last iteration of a loop that is not counted.
    LinkOf    ///< In a linked frame, the one that is reversed next.
  };
  struct Slot {
    const void *Owner;
    SlotKind Kind;
  };

  /// Where generated code stands in a scope. A counted loop's `Base` is its slab. Only it needs the
  /// other two.
  struct Cursor {
    llvm::Value *Base = nullptr, *Iteration = nullptr, *Last = nullptr;
  };

  explicit TapeLayout(const Plan &ThePlan);

  bool hasFrame(Scope Of) const { return Frames.contains(Of); }
  uint64_t frameSize(Scope Of) const { return Frames.lookup(Of).Size; }
  /// Zero unless each slot has a column of the slab to itself.
  unsigned columnsOf(Scope Of) const;
  Scope scopeOf(Slot S) const { return placeOf(S).Home; }

  /// The bytes of a frame, or of a counted loop's slab, and their allocation.
  llvm::Value *emitSize(llvm::IRBuilderBase &B, Scope Of, llvm::Value *Last) const;
  llvm::Value *emitAllocation(llvm::IRBuilderBase &B, Scope Of, llvm::Value *Last) const;
  llvm::Value *emitAddress(llvm::IRBuilderBase &B, Slot S, Cursor At) const;
  void emitStore(llvm::IRBuilderBase &B, Slot S, Cursor At, llvm::Value *V) const;
  llvm::Value *emitLoad(llvm::IRBuilderBase &B, Slot S, Cursor At) const;

private:
  struct Place {
    Scope Home;
    llvm::Type *Held;
    uint64_t Offset = 0;
    unsigned Index = 0;
  };
  struct Frame {
    enum { Single, Rows, Columns } Order = Single;
    uint64_t Size = 0;
    unsigned Slots = 0;
  };

  const Place &placeOf(Slot S) const {
    const auto *Found = Places.find({S.Owner, S.Kind});
    assert(Found != Places.end() && "the plan has no such slot");
    return Found->second;
  }
  void addSlots(const Plan &ThePlan);
  void add(Slot S, Scope Home, llvm::Type *Held);

  const llvm::DataLayout &DL;
  llvm::MapVector<std::pair<const void *, unsigned>, Place> Places;
  llvm::DenseMap<Scope, Frame> Frames;
};

} // namespace ebb

#endif
