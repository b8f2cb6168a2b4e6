//===- ReverseWork.h - What the reverse sweep has to visit ----------------===//

#ifndef EBB_CORE_ANALYSIS_REVERSEWORK_H
#define EBB_CORE_ANALYSIS_REVERSEWORK_H

#include "core/Program.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace ebb {

class Activity;

class ReverseWork {
public:
  ReverseWork(const Program &P, const Activity &Active);

  /// Whether reversing the instruction, or a call of the model, does anything.
  bool includes(const llvm::Instruction &I) const;
  bool includes(const Model &M) const { return Models.contains(&M); }

  /// Whether the call leaves a frame or a list of actions for the reverse sweep.
  bool leavesRecord(const llvm::Instruction &I) const;

private:
  const Program &P;
  const Activity &Active;
  llvm::SmallPtrSet<const Model *, 16> Models;
};

} // namespace ebb

#endif
