//===- Summaries.h - What libc and libstdc++ do with pointers -------------===//

#ifndef EBB_LIBRARIES_SUMMARIES_H
#define EBB_LIBRARIES_SUMMARIES_H

#include "core/support/Summary.h"

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace ebb {

std::optional<Summary> summarizeStandardFunction(llvm::StringRef Name);

} // namespace ebb

#endif
