//===- Gathers.h - Indexed reads in vector loops --------------------------===//
//
// At best, gather instructions are little faster than single loads. On some Xeons they are several
// times slower, which LLVM's costs do not know. So generated code loads each lane by itself.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_TUNING_GATHERS_H
#define EBB_CORE_TUNING_GATHERS_H

namespace llvm {
class AAResults;
class Function;
} // namespace llvm

namespace ebb {

/// Comes before vectorisation.
void avoidGathers(llvm::Function &F);

/// Comes after it, and leaves other functions alone. The vectoriser loads the indices as vectors
/// and takes those apart, which costs several shuffles for each index. This loads them one by one.
bool loadIndicesSingly(llvm::Function &F, llvm::AAResults &Aliases);

} // namespace ebb

#endif
