//===- Finiteness.h - Where a NaN enters a derivative ---------------------===//

#ifndef EBB_CORE_RULES_FINITENESS_H
#define EBB_CORE_RULES_FINITENESS_H

#include "core/rules/Term.h"

namespace ebb {

/// Reports the place of `Cause` at run time if one of its terms turns a finite derivative into one
/// that is not.
void emitFinitenessCheck(llvm::IRBuilderBase &B, const llvm::Instruction &Cause, Guarded Before,
                         Guarded After);

} // namespace ebb

#endif
