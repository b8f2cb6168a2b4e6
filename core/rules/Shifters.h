//===- Shifters.h - Rounding by a large addend ----------------------------===//
//
// Adding a *shifter*, such as 1.5 * 2^52, pushes a number's fraction out of the mantissa. Programs
// round in that way, so such a sum is a step in its other addend. Any other sum has the slope 1,
// however much it rounds, which is what compensated sums rely on.
//
// A shifter is told by its value. One that is no literal is tested for at run time, but only where
// it is likely: in a sum from which the same addend is taken away again, or whose bits are read,
// and in all sums of a program that stores a literal shifter or passes one on.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_SHIFTERS_H
#define EBB_CORE_RULES_SHIFTERS_H

#include "core/rules/Term.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class Module;
} // namespace llvm

namespace ebb {

class Shifters {
public:
  explicit Shifters(const llvm::Module &M);

  /// If `I` is a sum, makes the terms of each addend zero wherever the other one is a shifter.
  void flatten(llvm::IRBuilderBase &B, llvm::Instruction &I, Terms &Own) const;

private:
  void noteLiterals(const llvm::Constant &Data);

  /// The types of which a shifter may be in any variable.
  llvm::SmallPtrSet<const llvm::Type *, 2> AtLarge;
};

} // namespace ebb

#endif
