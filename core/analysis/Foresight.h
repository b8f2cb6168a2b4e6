//===- Foresight.h - What an inspector can know of its loop ---------------===//
//
// An inspector (Footprint.h) runs without the loop's stores and most of its arithmetic. A value is
// *stable* if it is the same there, provided that the groups turn out disjoint. A block is *steady*
// if stable values alone decide whether it runs.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_FORESIGHT_H
#define EBB_CORE_ANALYSIS_FORESIGHT_H

#include "core/analysis/Footprint.h"

namespace ebb {

class Foresight {
public:
  Foresight(const llvm::Loop &TheLoop, const FootprintContext &C)
      : TheLoop(TheLoop), C(C), SE(C.Evolution) {}

  /// Gives up these values, and all that follows from them. Returns a branch among those that may
  /// end the loop, if there is one. There can then be no inspector.
  const llvm::Instruction *doWithout(llvm::ArrayRef<llvm::Instruction *> Unknown);

  bool isStable(const llvm::Value *V) const { return !Unstable.contains(V); }
  bool isSteady(const llvm::BasicBlock *Block) const { return !Unsteady.contains(Block); }
  const auto &shortcuts() const { return Shortcuts; }
  bool canCompute(const llvm::SCEV *S, const llvm::BasicBlock *Where) const;
  bool runsEveryIteration(const llvm::BasicBlock *Block, const llvm::Loop &L) const;

  /// The outermost measurement that is exact. Where there is none, or none is wanted, the outermost
  /// of all. Sets `Exact` to what the result is.
  std::optional<Measurement> measure(llvm::Instruction &Access, const llvm::SCEV *Offset,
                                     bool &Exact) const;

private:
  void markUnstable(llvm::Instruction &I);
  void markUnsteady(llvm::BasicBlock &Block);
  bool skipBranch(llvm::BasicBlock *From);
  bool canMeasure(const Measurement &M) const;
  std::optional<Measurement> summarize(const Measurement &M, const llvm::Loop &L) const;
  llvm::BasicBlock *nearestSteady(llvm::BasicBlock *Block) const;

  const llvm::Loop &TheLoop;
  const FootprintContext &C;
  llvm::ScalarEvolution &SE;
  llvm::SmallPtrSet<const llvm::Value *, 32> Unstable;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Unsteady;
  llvm::SmallVector<llvm::Instruction *> Pending;
  decltype(Footprint::Shortcuts) Shortcuts;
};

} // namespace ebb

#endif
