//===- ReverseWork.h - What the reverse sweep has to visit ----------------===//
//
// Much of a program handles no derivative, and the reverse sweep can pass over it. This finds the
// instructions and the clones that it cannot pass over. A clone that never returns is never
// reversed. The answer is only valid for the activity that it was found with.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ANALYSIS_REVERSEWORK_H
#define EBB_CORE_ANALYSIS_REVERSEWORK_H

#include "core/program/Program.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace ebb {

class Activity;

class ReverseWork {
public:
  ReverseWork(const Program &P, const Activity &Active);

  /// Whether reversing the instruction, or a call of the clone, does anything.
  bool includes(const llvm::Instruction &I) const;
  bool includes(const Clone &C) const { return Clones.contains(&C); }

  /// Whether the call leaves a frame or a list of actions for the reverse sweep.
  bool leavesRecord(const llvm::Instruction &I) const;

private:
  const Program &P;
  const Activity &Active;
  llvm::SmallPtrSet<const Clone *, 16> Clones;
};

} // namespace ebb

#endif
