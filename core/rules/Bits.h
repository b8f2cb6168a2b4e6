//===- Bits.h - Integer instructions on reals in transit ------------------===//
//
// Programs pack reals into integers, and take absolute values or exponents with masks. Such code
// has derivatives too, and this gives their terms. Bits.cpp tells how the slope is found.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_RULES_BITS_H
#define EBB_CORE_RULES_BITS_H

#include "core/rules/Term.h"

namespace ebb {

/// The terms of an integer instruction: of a trick on a real's sign, exponent or mantissa that ends
/// in it, or else of the whole bytes that it moves. Factors are emitted with the builder.
Terms linearizeInteger(llvm::IRBuilderBase &B, llvm::Instruction &I, PlaneSet InUse);

} // namespace ebb

#endif
