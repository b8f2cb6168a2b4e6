//===- Dialect.h - Requests and checkpoints in MLIR -----------------------===//
//
// The dialect only says what is wanted. Lowering.h turns that into calls of <ebb/ebb.h>, and the
// derivatives are made from LLVM IR as for any language.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_BINDINGS_MLIR_DIALECT_H
#define EBB_BINDINGS_MLIR_DIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"

#include <dialect-decls.inc>
#include <enum-decls.inc>
#define GET_ATTRDEF_CLASSES
#include <attrdef-decls.inc>
#define GET_OP_CLASSES
#include <op-decls.inc>

namespace mlir::ebb {

constexpr StringLiteral CheckpointName = "ebb.checkpoint";

/// An argument of a request. A constant has no derivative, nor has a number in a gradient.
struct Variable {
  Activity Role;
  Value Primal, Derivative;
};

/// What the two kinds of request share.
struct Request {
  template <class Op>
  explicit Request(Op From)
      : Request(From, From.getCalleeAttr(), From.getActivities(), From.getArguments(),
                From.getDerivatives()) {}

  Operation *Op;
  FlatSymbolRefAttr Callee;
  bool IsGradient;
  /// One for each of the function's arguments, and then one for each array that it returns.
  SmallVector<Variable> Variables;

private:
  Request(Operation *Op, FlatSymbolRefAttr Callee, ArrayAttr Activities, ValueRange Arguments,
          ValueRange Derivatives);
};

} // namespace mlir::ebb

#endif
