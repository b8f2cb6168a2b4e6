//===- Preaccumulation.h - One term for each input of an expression -------===//
//
// With several lanes, each would repeat the same products of partial derivatives. Multiplying them
// out once for all lanes is cheaper. This replaces terms and inserts their factors, and leaves the
// primal as it is.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_PREACCUMULATION_H
#define EBB_CORE_TUNING_PREACCUMULATION_H

namespace llvm {
class Function;
} // namespace llvm

namespace ebb {

class Activity;
class Linearization;

/// Multiplies out the partial derivatives within each expression, once, so that each lane only has
/// to apply their products. The activity is out of date afterwards.
void preaccumulate(llvm::Function &F, Linearization &Terms, const Activity &Active);

} // namespace ebb

#endif
