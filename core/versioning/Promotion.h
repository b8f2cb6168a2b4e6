//===- Promotion.h - Registers for what stays at one address --------------===//
//
// A versioned loop knows more about its arrays than LLVM did when it optimised the code. So a
// number that it reads again and again is loaded once, and a temporary that it keeps in memory, as
// in a global, a member or a scratch array, moves to a register. Their adjoints are then in
// registers too, and no longer tie each iteration to the next through memory.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_CORE_VERSIONING_PROMOTION_H
#define EBB_CORE_VERSIONING_PROMOTION_H

#include "core/analysis/Footprint.h"
#include "core/versioning/LoopVersioning.h"

namespace ebb {

/// Accesses that leave their versioned loop leave their group too.
void promoteInvariantAccesses(std::deque<AccessGroup> &Groups, const FootprintContext &Context,
                              bool Concurrent);

} // namespace ebb

#endif
