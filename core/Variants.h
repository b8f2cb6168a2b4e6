//===- Variants.h - The functions that are generated from a model ---------===//
//
//   tangent:  (arguments, their tangents) -> (result, its tangents)
//   forward:  (arguments, where to put its frame) -> result
//   reverse:  (frame, adjoints of the result) -> (adjoints of the arguments)
//   untaped:  (arguments) -> result
//   listing:  (frame, adjoint of the result, list) -> end of the list
//
// Only active derivatives are passed, in the order of their arguments and then of their planes.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VARIANTS_H
#define EBB_CORE_VARIANTS_H

#include "core/Program.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ebb {

class Activity;

struct Variants {
  llvm::Function *Tangent = nullptr, *Forward = nullptr, *Reverse = nullptr, *Untaped = nullptr;
  /// For a small kernel (see plan/Kernel.h).
  llvm::Function *Listing = nullptr;
};
using VariantTable = llvm::DenseMap<const Model *, Variants>;

struct ActiveParameter {
  llvm::Argument *Parameter;
  Plane In;
};
llvm::SmallVector<ActiveParameter> activeParameters(llvm::Function &F, const Activity &Active);

llvm::Function *declareTangent(const Model &M, const Activity &Active);
llvm::Function *declareUntaped(const Model &M);
llvm::Function *declareListing(const Model &M);
/// Sets `Forward` and `Reverse`.
void declareSweeps(const Model &M, const Activity &Active, Variants &Declared);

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
