// The arrays that a request declares with ebb_const. No derivative rests on that promise: see
// checkpoint/tables.h and checkpoint/kept_reads.h.
#ifndef EBB_RUNTIME_CONSTANTS_H
#define EBB_RUNTIME_CONSTANTS_H

#include "runtime/mappings.h"
#include "runtime/request.h"

namespace ebb::runtime {

struct Constants : Extension {
  std::vector<Range> ranges;
};

} // namespace ebb::runtime

#endif
