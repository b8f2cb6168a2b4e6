// The memory behind a handle that a user's rule is given, such as the context of ebb_linear_solve.
// A recording cannot copy it, and the rule reads it in each later sweep. The rule itself may write
// there, so it is only between the sweeps that it must not change.
#ifndef EBB_RUNTIME_REPLAY_HANDLES_H
#define EBB_RUNTIME_REPLAY_HANDLES_H

#include "runtime/support/mappings.h"

namespace ebb::runtime {

/// Watches the ebb_const array that a handle points into. Returns whether there is one.
bool watchHandle(const void *handle);

} // namespace ebb::runtime

#endif
