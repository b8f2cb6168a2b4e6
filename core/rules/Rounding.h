//===- Rounding.h - How far an instruction may round ----------------------===//
//
// ebb_rounding_error weighs the error of each instruction with its adjoint. This gives the error,
// as a bound that is computed from primal values alone.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_ROUNDING_H
#define EBB_CORE_RULES_ROUNDING_H

namespace llvm {
class IRBuilderBase;
class Instruction;
class Value;
} // namespace llvm

namespace ebb {

/// A bound on the absolute error that an instruction adds to its value, in double precision. Null
/// if it is exact. Underflow is not counted. It is in multiples of `Unit`, if that is not null.
llvm::Value *maybeEmitRoundingBound(llvm::IRBuilderBase &B, llvm::Instruction &I,
                                    llvm::Value *Unit);

} // namespace ebb

#endif
