//===- Ways.h - The two ways of a choice, as functions --------------------===//
//
// A way is all that runs from one side of a branch until the two sides join, or just one operand of
// a select. Its copy takes what it needs from before the choice as arguments, and returns a struct
// of what it hands to the join. It has all its callees inlined, and a path that would end in an
// abort or an exception ends in `unreachable`.
//
// What was computed from a tested variable before the choice is computed again in the copy, since
// the optimiser moves such arithmetic freely across the branch.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SHORTCUTS_WAYS_H
#define EBB_CORE_SHORTCUTS_WAYS_H

#include "core/shortcuts/Equalities.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SetVector.h"

#include <memory>
#include <optional>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace ebb {

class Optimizer;
class Program;

/// Owns a function of the module that may turn out to be of no use.
struct EraseFunction {
  Optimizer *Opt;
  void operator()(llvm::Function *F) const;
};
using ScratchFunction = std::unique_ptr<llvm::Function, EraseFunction>;

struct Region {
  llvm::Instruction *Choice;
  /// Null for a select.
  llvm::BasicBlock *Join = nullptr;
  /// Those between the choice and the join.
  llvm::SetVector<llvm::BasicBlock *> Blocks = {};
  /// Each is an address and what it holds at the choice.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>> Contents = {};

  /// Nothing if the sides do not join within the iteration under way.
  static std::optional<Region> find(llvm::Instruction &Choice, bool ShortWhen, Optimizer &Opt);
};

/// Copies the ways of a region. All copies have the same parameters.
class WayCopier {
public:
  WayCopier(const Region &Of, llvm::ArrayRef<Equality> Equalities, const Program &P,
            Optimizer &Opt);

  /// The values from before the choice that the parameters stand for.
  llvm::ArrayRef<llvm::Value *> arguments() const { return Arguments.getArrayRef(); }

  /// The way on which the condition has this value. The first field of its result is `true`. Null
  /// if it is too large, or does anything but compute, load and store, or may never end.
  ScratchFunction copy(bool Truth) const;

  /// What stands for a value in a copy: a parameter, the same constant, or else nothing.
  llvm::Value *counterpart(llvm::Value *V, llvm::Function &Copy) const;

private:
  void copyBlocks(llvm::Function &Into, bool Truth) const;
  void require(llvm::Value *V, unsigned Depth = 0);
  bool isRedone(llvm::Value *V, unsigned Depth = 0) const;
  bool isTemporary(llvm::Value *V) const;

  const Region &R;
  llvm::SmallVector<llvm::Value *> Variables;
  const Program &P;
  Optimizer &Opt;
  llvm::SetVector<llvm::Value *> Arguments;
  /// Operands come before their users.
  llvm::SetVector<llvm::Instruction *> Redone;
};

} // namespace ebb

#endif
