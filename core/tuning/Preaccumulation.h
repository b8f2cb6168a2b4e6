//===- Preaccumulation.h - One term for each input of an expression -------===//

#ifndef EBB_CORE_RULES_PREACCUMULATION_H
#define EBB_CORE_RULES_PREACCUMULATION_H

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
