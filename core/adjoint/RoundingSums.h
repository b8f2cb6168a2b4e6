//===- RoundingSums.h - Each line's share of the rounding error -----------===//

#ifndef EBB_CORE_REVERSE_ROUNDINGSUMS_H
#define EBB_CORE_REVERSE_ROUNDINGSUMS_H

#include "core/reverse/Primals.h"
#include "core/rules/Term.h"

#include <map>

namespace ebb {

/// Sums |adjoint| * (bound on the rounding) by source line, in variables of a reverse function. It
/// does nothing in a mode that bounds no rounding errors. See runtime/rounding.h.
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
