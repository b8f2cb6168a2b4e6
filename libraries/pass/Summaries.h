//===- Summaries.h - What libc and libstdc++ do with pointers -------------===//

#ifndef EBB_LIBRARIES_PASS_SUMMARIES_H
#define EBB_LIBRARIES_PASS_SUMMARIES_H

#include "core/support/Summary.h"

#include <optional>

#include "llvm/ADT/StringRef.h"

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace ebb {

std::optional<Summary> summarizeStandardFunction(const llvm::Function &Callee,
                                                 const llvm::CallBase &Call);

/// Whether a call of printf, scanf or their kin may have a conversion with one of these letters.
/// The format is the last of the fixed arguments.
bool mayConvert(const llvm::Function &Callee, const llvm::CallBase &Call, llvm::StringRef Letters);

} // namespace ebb

#endif
