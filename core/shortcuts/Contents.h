//===- Contents.h - What memory is known to hold at a choice --------------===//

#ifndef EBB_CORE_SHORTCUTS_CONTENTS_H
#define EBB_CORE_SHORTCUTS_CONTENTS_H

namespace llvm {
class AAResults;
} // namespace llvm

namespace ebb {

struct Region;

/// Fills in the region's `Contents`. A long way that stores just those changes nothing.
void findContents(Region &R, llvm::AAResults &Aliases);

} // namespace ebb

#endif
