//===- Temporaries.h - Fortran expressions as variables of a request ------===//
//
// Variables are bound by address. Fortran passes an expression, or a named constant, as a temporary
// copy that the objective never sees, so `ebb_wrt(2 * x, dx)` would leave dx at zero. The callee
// cannot tell such a copy from a variable, but the caller's code shows it until it is optimised.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_TEMPORARIES_H
#define EBB_DRIVER_TEMPORARIES_H

namespace llvm {
class Module;
} // namespace llvm

namespace ebb {

/// Fails the compilation of a file that hands a temporary to ebb_wrt or ebb_output.
void refuseTemporaryVariables(llvm::Module &M);

} // namespace ebb

#endif
