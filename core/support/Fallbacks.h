//===- Fallbacks.h - The loops that run when a test has failed ------------===//
//
// A fallback (versioning/LoopVersioning.h) mostly runs because its arrays overlap. Its loops, and
// their reverse, carry options that keep LLVM from making more copies, which would fail their own
// tests.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_SUPPORT_FALLBACKS_H
#define EBB_CORE_SUPPORT_FALLBACKS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace ebb {

constexpr const char *FallbackMarks[] = {"llvm.loop.disable_nonforced",
                                         "llvm.loop.unswitch.nontrivial.disable"};

inline void markFallback(llvm::Loop &Nest) {
  for (llvm::Loop *L : Nest.getLoopsInPreorder())
    for (const char *Mark : FallbackMarks)
      addStringMetadataToLoop(L, Mark, 1);
}

inline bool isFallback(const llvm::Loop &L) {
  return getBooleanLoopAttribute(&L, FallbackMarks[0]);
}

} // namespace ebb

#endif
