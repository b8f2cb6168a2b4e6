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

} // namespace ebb::runtime

#endif
