//===- Math.h - The real functions of libm --------------------------------===//
//
// One table in Math.cpp has a row for each function, which serves all precisions, vectors and both
// modes. To add a function, add its row. A call counts as a math call only if its callee has no
// body, and its name and its signature both fit a row.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_MATH_H
#define EBB_CORE_RULES_MATH_H

#include "core/rules/Term.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class CallBase;
class CallInst;
} // namespace llvm

namespace ebb {

/// The name of the double-precision function that a call to an intrinsic or to a declaration stands
/// for: "sin" for llvm.sin.v4f32, sinl or __sin_finite. It may be no function of libm at all.
llvm::StringRef mathName(const llvm::CallBase &Call);

/// Whether the call is to a pure function whose derivative is known.
bool isMathCall(const llvm::CallBase &Call);

/// Whether a math call takes about as long as a division, so that it is better redone than taped.
bool isCheapMathCall(const llvm::CallBase &Call);

/// Whether an instruction is a math call that is not cheap.
bool isCostlyCall(const llvm::Instruction &I);

bool isDivisionOrRoot(const llvm::Instruction &I);

/// Whether a value is made of squares alone, by adding, choosing and constant weights. Where it is
/// zero its root is taken to be flat, as hypot is. An infinite slope would not do, since numbers
/// too small to be squared are not zero.
bool isSquaredLength(const llvm::Value *V);

/// The terms of a math call. Their partial derivatives are emitted with the builder.
Terms linearizeMathCall(llvm::IRBuilderBase &B, llvm::CallInst &Call);

/// Calls the function of this double-precision name, in the precision of the last argument.
llvm::Value *emitMathCall(llvm::IRBuilderBase &B, llvm::StringRef Name,
                          llvm::ArrayRef<llvm::Value *> Arguments);

/// Lets a math call be moved and removed like arithmetic. It no longer sets errno.
void makePure(llvm::CallBase &Call);

} // namespace ebb

#endif
