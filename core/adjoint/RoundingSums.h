//===- RoundingSums.h - Each line's share of the rounding error -----------===//
//
// To first order, an instruction's rounding changes the objective by its error times its adjoint.
// The reverse sweep has that adjoint at hand, so it can sum a bound for ebb_rounding_error. This
// only reads adjoints, and changes none.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_ROUNDINGSUMS_H
#define EBB_CORE_ADJOINT_ROUNDINGSUMS_H

#include "core/adjoint/Primals.h"
#include "core/rules/Term.h"

#include <map>

namespace ebb {

/// Sums |adjoint| * (bound on the rounding) by source line, in variables of a reverse function. It
/// does nothing in a mode that bounds no rounding errors. See runtime/api/rounding.h.
class RoundingSums {
public:
  RoundingSums(const Linearization &Terms, Primals &Values, llvm::IRBuilderBase &B)
      : Terms(Terms), Values(Values), B(B) {}

  void add(const llvm::Instruction &I, Guarded Adjoint);
  /// Hands the sums to the runtime as the finished function returns.
  void report(llvm::Function &Reverse);

private:
  const Linearization &Terms;
  Primals &Values;
  llvm::IRBuilderBase &B;
  std::map<std::string, llvm::AllocaInst *> ByPlace;
};

} // namespace ebb

#endif
