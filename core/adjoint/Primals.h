//===- Primals.h - Primal values, in the reverse sweep --------------------===//
//
// The reverse sweep is a function of its own, so it cannot use the values of the forward sweep.
// This supplies them. It may be asked only for what the plan lists as to be recorded, and for the
// ingredients of that.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_PRIMALS_H
#define EBB_CORE_ADJOINT_PRIMALS_H

#include "core/adjoint/TapeLayout.h"

namespace ebb {

/// Emits each value as the plan says: from the tape, from memory or from its ingredients. It does
/// so at the builder's position, or before the outermost reverse loop that the value is constant
/// in.
class Primals {
public:
  Primals(const Plan &ThePlan, const TapeLayout &Layout, llvm::Function &Reverse,
          llvm::IRBuilderBase &B);

  /// Moves the builder to the end of a block that lies in the reverse of a loop, or of none.
  void moveTo(llvm::BasicBlock *Block, const llvm::Loop *Scope);
  /// Takes the builder's source location from an instruction of the clone.
  void locateAt(const llvm::Instruction &I);

  llvm::Value *get(llvm::Value *V);
  llvm::Value *load(TapeLayout::Slot S);
  TapeLayout::Cursor cursorOf(TapeLayout::Scope Of);

  /// Repeats a pointer's address arithmetic, starting from what `Root` gives for its root.
  llvm::Value *rebase(llvm::Value *Pointer, llvm::function_ref<llvm::Value *(llvm::Value *)> Root);
  llvm::Value *shift(llvm::Value *Pointer, llvm::Value *Offset);

  /// The block through which the reverse of a loop with a single exit is entered.
  llvm::BasicBlock *entryOf(const llvm::Loop &L) const { return States.at(&L).Entry; }
  /// Positions a loop at the iteration that is reversed first, and at the next one.
  void startLoop(const llvm::Loop &L);
  void advanceLoop(const llvm::Loop &L);
  llvm::Value *isLoopDone(const llvm::Loop &L);
  /// Moves on to the next frame of a block that is a sparse arm.
  void leaveBlock(const llvm::BasicBlock &Block);

  /// For a loop that runs in strips: begins one at the current iteration, and goes back to its
  /// start.
  void startStrip(const llvm::Loop &L);
  void rewindStrip(const llvm::Loop &L);
  llvm::Value *isStripDone(const llvm::Loop &L);
  llvm::Value *positionInStrip(const llvm::Loop &L);

  /// A variable of the reverse function.
  llvm::AllocaInst *createVariable(llvm::Type *T);

private:
  struct LoopState {
    llvm::AllocaInst *Iteration, *Base;
    llvm::BasicBlock *Entry;
    llvm::AllocaInst *StripFirst, *StripLast;
  };

  const LoopPlan &planOf(const llvm::Loop *L) const { return ThePlan.LoopPlans.find(L)->second; }
  llvm::Value *read(llvm::AllocaInst *Variable);
  llvm::Value *emit(llvm::Value *V);
  llvm::Value *byDirection(const llvm::Loop &L, llvm::Value *InOrder, llvm::Value *Backwards);

  const Plan &ThePlan;
  const TapeLayout &Layout;
  llvm::Function &Reverse;
  llvm::IRBuilderBase &B;
  const llvm::Loop *Scope = nullptr;
  llvm::DenseMap<const llvm::Loop *, LoopState> States;
  /// The variable that points at a sparse arm's frame, and a replay's frame itself.
  llvm::DenseMap<const llvm::BasicBlock *, llvm::AllocaInst *> ArmFrames, ReplayFrames;
  llvm::DenseMap<std::pair<llvm::BasicBlock *, llvm::Value *>, llvm::Value *> Known;
  llvm::DenseMap<const llvm::MDNode *, llvm::MDNode *> Locations;
};

} // namespace ebb

#endif
