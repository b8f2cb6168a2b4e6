//===- LongDoubles.h - The range of a long double, in a double ------------===//
//
// The derivative of a long double is a double, which has far less range. So it is counted in a
// *unit* that goes with the value v: 1 if v is ordinary (within 2^±500, or zero), and otherwise
// |v|. The tangent is kept divided by the unit, and the adjoint multiplied by it.
//
// The unit depends on nothing but the value, so whatever moves a long double moves its derivative
// as it would any other. Only arithmetic has to convert, by the units of its source and its result.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_LONGDOUBLES_H
#define EBB_CORE_RULES_LONGDOUBLES_H

#include "core/rules/Term.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instruction.h"

namespace ebb {

class Program;

class LongDoubleUnits {
public:
  explicit LongDoubleUnits(const Program &P);

  /// Null for a value whose unit is always 1.
  llvm::Value *maybeEmitUnit(llvm::IRBuilderBase &B, llvm::Value *V);

  /// A unit is a choice of scale, and has no derivative of its own.
  bool isUnit(const llvm::Instruction &I) const { return Emitted.contains(&I); }

  /// Gives a term of `I` that computes on long doubles one factor, a double between their units.
  void convert(llvm::IRBuilderBase &B, llvm::Instruction &I, Term &T);

private:
  /// A program that only adds long doubles stays within the range of its doubles.
  bool Needed = false;
  llvm::DenseSet<const llvm::Value *> Emitted;
};

} // namespace ebb

#endif
