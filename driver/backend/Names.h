//===- Names.h - Names that an edit elsewhere does not change -------------===//
//
// LLVM tells apart local symbols of one name by a counter that runs through the whole
// program. One more string in one file would then rename what all partitions refer to, and no
// partition would be found in the cache.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_DRIVER_BACKEND_NAMES_H
#define EBB_DRIVER_BACKEND_NAMES_H

#include "llvm/IR/Module.h"

namespace ebb {

/// The symbols that are marked as used. Assembly may refer to them, so they keep their names.
llvm::SmallPtrSet<llvm::GlobalValue *, 8> findUsedSymbols(const llvm::Module &M);

/// With this at the end of its name, a local symbol can become global and clash with no other.
constexpr llvm::StringLiteral LocalSuffix = ".ebb";

/// Renames the local symbols, but for the used ones, to names that end in that suffix.
void giveStableNames(llvm::Module &M);

} // namespace ebb

#endif
