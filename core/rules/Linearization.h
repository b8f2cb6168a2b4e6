//===- Linearization.h - The terms of each instruction --------------------===//
//
// Linearising a function inserts the partial derivatives of its instructions, as ordinary
// instructions with no users. The plan then treats them like any other value, to be taped or
// recomputed, and those that nothing needs are dropped with the dead code.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_LINEARIZATION_H
#define EBB_CORE_RULES_LINEARIZATION_H

#include "core/rules/LongDoubles.h"
#include "core/rules/Shifters.h"
#include "core/rules/Term.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace ebb {

class Program;

/// The tangent of each factor of an active term, where that is not zero.
using FactorTangents = llvm::DenseMap<const llvm::Value *, llvm::Value *>;

class Linearization {
public:
  explicit Linearization(const Program &P);

  /// Empty for an instruction that is piecewise constant, and for phis, memory accesses and calls
  /// of clones, which the emitters treat themselves.
  llvm::ArrayRef<Term> termsOf(const llvm::Instruction &I) const {
    auto Found = AllTerms.find(&I);
    return Found == AllTerms.end() ? llvm::ArrayRef<Term>() : Found->second;
  }

  llvm::MutableArrayRef<Term> termsOf(const llvm::Instruction &I) {
    auto Found = AllTerms.find(&I);
    return Found == AllTerms.end() ? llvm::MutableArrayRef<Term>() : Found->second;
  }

  void replaceTerms(const llvm::Instruction &I, const Terms &New) { AllTerms[&I] = New; }

  /// Whether linearising has inserted this instruction. For second order it has terms too.
  bool isPartial(const llvm::Instruction &I) const { return Partials.contains(&I); }

  /// The most by which rounding may change an instruction's value, or null. Only where the mode
  /// bounds rounding errors.
  llvm::Value *roundingOf(const llvm::Instruction &I) const { return Roundings.lookup(&I); }

  /// Instructions that compute on reals in a way that has no rule. They must not be active.
  llvm::ArrayRef<llvm::Instruction *> opaque() const { return Opaque; }

private:
  /// Returns the instructions that it has inserted.
  llvm::SmallVector<llvm::Instruction *> linearize(llvm::Instruction &I, const Program &P);

  Shifters Steps;
  LongDoubleUnits Units;
  llvm::DenseSet<const llvm::Instruction *> Partials;
  llvm::DenseMap<const llvm::Instruction *, llvm::Value *> Roundings;
  llvm::DenseMap<const llvm::Instruction *, Terms> AllTerms;
  llvm::SmallVector<llvm::Instruction *> Opaque;
};

} // namespace ebb

#endif
