//===- Paths.h - The paths of std::filesystem -----------------------------===//
//
// A path is the program's memory, which a replay must find as it was. So libstdc++ may read one,
// but never allocates or frees its parts. It works on a copy instead, and a stand-in gives the
// program's path the text that came out (libraries/stand_ins/paths.cpp).
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_PASS_PATHS_H
#define EBB_LIBRARIES_PASS_PATHS_H

namespace llvm {
class CallBase;
} // namespace llvm

namespace ebb {

class StandIns;

/// Rewrites a call of a function of the library that returns or changes a path. Returns whether it
/// was one.
bool maybeRewritePathCall(llvm::CallBase &Call, StandIns &Sources);

} // namespace ebb

#endif
