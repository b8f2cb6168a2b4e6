//===- TapeWriter.h - Putting a plan's values on the tape -----------------===//
//
// The forward sweep is made of the whole clone, and a replay is a copy of one loop's body. This
// adds to either the frames and the stores that the layout calls for.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_TAPEWRITER_H
#define EBB_CORE_ADJOINT_TAPEWRITER_H

#include "core/adjoint/TapeLayout.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ebb {

class TapeWriter {
public:
  /// It writes from the clone itself, or else from these copies of its instructions.
  TapeWriter(const Plan &ThePlan, const TapeLayout &Layout,
             llvm::ValueToValueMapTy *Copies = nullptr)
      : ThePlan(ThePlan), Layout(Layout), Copies(Copies), B(ThePlan.Primal.Body->getContext()) {}

  /// Scopes are opened from the outside in. The first is given its frame, which exists from
  /// `Start`.
  void open(TapeLayout::Scope Outermost, llvm::Value *Frame, llvm::Instruction &Start);
  /// Opens a loop with its sparse arms.
  void open(const llvm::Loop &L);
  void tape(llvm::Value *V);

  TapeLayout::Cursor cursorFor(TapeLayout::Slot S) const {
    return Cursors.lookup(Layout.scopeOf(S));
  }
  /// The first place at which a scope's frame exists.
  llvm::Instruction *startOf(TapeLayout::Scope Opened) const { return Starts.lookup(Opened); }

private:
  template <class T> T *copyOf(T *Old) const {
    return !Copies || isa<llvm::Constant>(Old) ? Old : cast<T>((*Copies)[Old]);
  }
  void store(TapeLayout::Slot S, llvm::Value *V) { Layout.emitStore(B, S, cursorFor(S), V); }
  void openArm(llvm::BasicBlock &Arm, const llvm::Loop &L, bool InOrder);

  const Plan &ThePlan;
  const TapeLayout &Layout;
  llvm::ValueToValueMapTy *Copies;
  llvm::IRBuilder<> B;
  llvm::DenseMap<TapeLayout::Scope, TapeLayout::Cursor> Cursors;
  llvm::DenseMap<TapeLayout::Scope, llvm::Instruction *> Starts;
};

} // namespace ebb

#endif
