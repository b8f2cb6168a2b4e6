//===- Replay.h - Running an iteration again, just before its reverse -----===//
//
// A replay fills the frames of a loop's inner loops, in place of the forward sweep (see
// ReplayPlan). It takes their slabs from the top of the tape, and gives them back when the
// iteration has been reversed. So each iteration uses the same memory, which stays in the cache.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_REPLAY_H
#define EBB_CORE_ADJOINT_REPLAY_H

#include "core/adjoint/Primals.h"

namespace ebb {

/// Emits the replay at the builder's position, and leaves the builder in a new block after it.
void emitReplay(const llvm::Loop &L, const Plan &ThePlan, const TapeLayout &Layout, Primals &Values,
                llvm::IRBuilderBase &B);

/// The top of the thread's tape, which it can be set back to.
class TapeMark {
public:
  TapeMark(Primals &Values, llvm::IRBuilderBase &B);
  void emitRelease(llvm::IRBuilderBase &B) const;

private:
  llvm::AllocaInst *Top, *End;
};

} // namespace ebb

#endif
