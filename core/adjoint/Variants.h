//===- Variants.h - The functions that are generated from a clone ---------===//
//
//   untaped:  (arguments) -> result
//   forward:  (arguments, where to put its frame) -> result
//   reverse:  (frame, adjoints of the result) -> (adjoints of the arguments)
//
// Only active adjoints are passed, in the order of their lanes, their arguments and their planes.
// Tangents are part of the clone by then (see tangent/Tangent.h), so forward mode has no variant of
// its own: it is the untaped one.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_ADJOINT_VARIANTS_H
#define EBB_CORE_ADJOINT_VARIANTS_H

#include "core/program/Program.h"

namespace ebb {

class Activity;

struct Variants {
  llvm::Function *Forward = nullptr, *Reverse = nullptr, *Untaped = nullptr;
};
using VariantTable = llvm::DenseMap<const Clone *, Variants>;

llvm::Function *declareUntaped(const Clone &C);
/// Sets `Forward` and `Reverse`.
void declareSweeps(const Clone &C, const Activity &Active, unsigned Lanes, Variants &Declared);

/// Gives a variant that runs the primal a copy of the clone's body.
void copyBody(const Clone &C, llvm::Function &Variant);
/// Leaves the clone with no body.
void moveBody(const Clone &C, llvm::Function &Variant);

/// Replaces a copied call of a clone by one of its variant. The caller takes care of the old call's
/// uses, and erases it.
llvm::CallBase &callVariant(llvm::CallBase &Copy, llvm::Function &Variant,
                            llvm::ArrayRef<llvm::Value *> MoreArguments);

/// Makes a copied call go to the runtime function that its rule names, if there is one.
void applyRule(llvm::CallBase &Copy, const CallRule &Rule);

} // namespace ebb

#endif
