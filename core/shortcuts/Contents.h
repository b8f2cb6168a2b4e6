//===- Contents.h - What memory is known to hold at a choice --------------===//

#ifndef EBB_CORE_SHORTCUTS_CONTENTS_H
#define EBB_CORE_SHORTCUTS_CONTENTS_H

namespace ebb {

class Optimizer;
struct Region;

/// Fills in the region's `Contents`. A long way that stores just those changes nothing.
void findContents(Region &R, Optimizer &Opt);

} // namespace ebb

#endif
