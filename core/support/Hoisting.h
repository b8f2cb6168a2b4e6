//===- Hoisting.h - Computing a value earlier -----------------------------===//

#ifndef EBB_CORE_SUPPORT_HOISTING_H
#define EBB_CORE_SUPPORT_HOISTING_H

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

namespace ebb {

/// Moves a value's arithmetic up to a point that dominates it, as far as that is safe. Returns
/// whether the value is then known there.
inline bool hoistAbove(llvm::Value *V, llvm::Instruction &Point,
                       const llvm::DominatorTree &Dominators) {
  if (Dominators.dominates(V, &Point))
    return true;
  auto &I = *llvm::cast<llvm::Instruction>(V);
  auto Hoist = [&](llvm::Value *Operand) { return hoistAbove(Operand, Point, Dominators); };
  if (llvm::isa<llvm::PHINode>(I) || I.mayReadFromMemory() || !isSafeToSpeculativelyExecute(&I) ||
      !Dominators.dominates(&Point, &I) || !all_of(I.operands(), Hoist))
    return false;
  I.moveBefore(&Point);
  return true;
}

} // namespace ebb

#endif
