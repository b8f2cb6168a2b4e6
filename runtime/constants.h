// The arrays that a request declares with ebb_const. Nobody reads the adjoints that they collect.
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
