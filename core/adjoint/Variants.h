//===- Variants.h - The functions that are generated from a model ---------===//
//
//   untaped:  (arguments) -> result
//   forward:  (arguments, where to put its frame) -> result
//   reverse:  (frame, adjoints of the result) -> (adjoints of the arguments)
//   listing:  (frame, adjoint of the result, abi::Ledger)
//
// Only active adjoints are passed, in the order of their lanes, their arguments and their planes.
// Tangents are part of the model by then (see forward/Tangent.h), so forward mode has no variant of
// its own: it is the untaped one.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VARIANTS_H
#define EBB_CORE_VARIANTS_H

#include "core/Program.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ebb {

class Activity;

struct Variants {
  llvm::Function *Forward = nullptr, *Reverse = nullptr, *Untaped = nullptr;
  /// For a small kernel (see plan/Kernel.h).
  llvm::Function *Listing = nullptr;
};
using VariantTable = llvm::DenseMap<const Model *, Variants>;

struct ActiveParameter {
  llvm::Argument *Parameter;
  Plane In;
};
llvm::SmallVector<ActiveParameter> activeParameters(llvm::Function &F, const Activity &Active);

llvm::Function *declareUntaped(const Model &M);
llvm::Function *declareListing(const Model &M);
/// Sets `Forward` and `Reverse`.
void declareSweeps(const Model &M, const Activity &Active, unsigned Lanes, Variants &Declared);

/// Gives a variant that runs the primal a copy of the model's body.
void cloneBody(const Model &M, llvm::Function &Variant, llvm::ValueToValueMapTy &Clones);

/// Replaces a cloned call of a model by one of its variant. The caller takes care of the old call's
/// uses, and erases it.
llvm::CallBase &callVariant(llvm::CallBase &Clone, llvm::Function &Variant,
                            llvm::ArrayRef<llvm::Value *> MoreArguments);

/// Makes a cloned call go to the runtime function that its rule names, if there is one.
void applyRule(llvm::CallBase &Clone, const CallRule &Rule);

/// The first place at which an instruction's value can be used.
llvm::Instruction *placeAfter(llvm::Instruction &I);

} // namespace ebb

#endif
