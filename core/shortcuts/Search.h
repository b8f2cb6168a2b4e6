//===- Search.h - The short cuts of a program, and which are proven -------===//

#ifndef EBB_CORE_SHORTCUTS_SEARCH_H
#define EBB_CORE_SHORTCUTS_SEARCH_H

#include "core/shortcuts/Ways.h"

namespace ebb {

struct Clone;

/// A choice that equalities may send to the side on which its condition is `ShortWhen`.
struct ShortCut {
  Clone *In;
  llvm::Instruction *Choice;
  bool ShortWhen;
  llvm::SmallVector<Reason> Reasons;
  std::optional<Region> Between = {};
  /// For each reason, whether the long way has been shown to do as well.
  llvm::SmallVector<bool> Proven = {};
  /// All that the proofs have relied on.
  llvm::SmallVector<Equality> Premises = {};

  bool isProven() const { return !Premises.empty(); }
};

/// Takes the pins out of the clones too (see Comparisons.h), and may run GVN on them.
llvm::SmallVector<ShortCut, 0> findAndProveShortCuts(Program &P, Optimizer &Opt);

} // namespace ebb

#endif
