//===- StandardFunctions.h - What each function of libc and libstdc++ does ===//

#ifndef EBB_LIBRARIES_PASS_STANDARDFUNCTIONS_H
#define EBB_LIBRARIES_PASS_STANDARDFUNCTIONS_H

#include "libraries/pass/Effects.h"

namespace ebb {

struct Treatment {
  /// None if the function has a stand-in.
  std::optional<CallRule> Rule;
  Effects Around;

  bool hasEffects() const { return Around.Once || !Around.Writes.empty(); }
};

/// Null if the table has no row for the function.
const Treatment *findStandardFunction(llvm::StringRef Name);

/// Whether the function works on the inside of a stream. Replays leave all of these out, so none
/// may be inlined into the program.
bool isStreamFunction(llvm::StringRef Name);

} // namespace ebb

#endif
