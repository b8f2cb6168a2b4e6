// The arrays that a request declares with ebb_const. No derivative rests on that promise: see
// runtime/replay/tables.h and runtime/replay/kept_reads.h.
#ifndef EBB_RUNTIME_REPLAY_CONSTANTS_H
#define EBB_RUNTIME_REPLAY_CONSTANTS_H

#include "runtime/support/mappings.h"
#include "runtime/tape/request.h"

namespace ebb::runtime {

struct Constants : Extension {
  std::vector<Range> ranges;
};

/// Watches the ebb_const array that the handle of a user's rule points into (see handles.cpp).
/// Returns whether there is one.
bool watchHandle(const void *handle);

} // namespace ebb::runtime

#endif
