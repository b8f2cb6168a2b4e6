//===- Summaries.h - What libc and libstdc++ do with pointers -------------===//

#ifndef EBB_LIBRARIES_PASS_SUMMARIES_H
#define EBB_LIBRARIES_PASS_SUMMARIES_H

#include "core/support/Summary.h"

#include <optional>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace ebb {

std::optional<Summary> summarizeStandardFunction(const llvm::Function &Callee,
                                                 const llvm::CallBase &Call);

} // namespace ebb

#endif
