//===- Equalities.h - What leads a choice to its short way ----------------===//
//
// This is the first step of ShortCuts.h. It takes the condition of a branch or a select apart, and
// finds the tests of a real for a special value, such as `a == 0`. Finding them proves nothing yet.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHORTCUTS_EQUALITIES_H
#define EBB_CORE_SHORTCUTS_EQUALITIES_H

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class DominatorTree;
class IRBuilderBase;
class Instruction;
class Value;
} // namespace llvm

namespace ebb {

/// `Variable == Special`, of two reals. Only the second may be a constant.
struct Equality {
  llvm::Value *Variable, *Special;
};

/// One of the conditions of which each alone sends a choice to one side. In
/// `n == 0 || (alpha == 0 && beta == 1)` there are two, and the second has two equalities.
struct Reason {
  llvm::Value *Condition;
  /// The reason applies when its condition has this value.
  bool Truth;
  /// Those that the condition tests for.
  llvm::SmallVector<Equality, 2> Equalities;

  llvm::Value *emitApplies(llvm::IRBuilderBase &B) const;
  /// A condition may hold without them, as `!(fabs(a) > 0)` does for a NaN.
  llvm::Value *emitEqualitiesHold(llvm::IRBuilderBase &B) const;
};

/// The condition of a branch, or of a select between two scalar reals. Otherwise null.
llvm::Value *conditionOf(llvm::Instruction &Choice);

/// All reasons for which a condition has this value.
llvm::SmallVector<Reason> findReasons(llvm::Value *Condition, bool Truth);

/// The equalities that the branches on the way to a choice have tested for.
llvm::SmallVector<Equality, 2> findEarlierEqualities(llvm::Instruction &Choice,
                                                     const llvm::DominatorTree &Dominators);

} // namespace ebb

#endif
