#include "runtime/shadow/allowance.h"

#include "runtime/support/mappings.h"

#include <algorithm>
#include <fstream>
#include <sys/resource.h>
#include <unistd.h>

namespace ebb::runtime {

static intptr_t limitOf(int resource) {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return static_cast<intptr_t>(std::min<rlim_t>(limit.rlim_cur, INTPTR_MAX));
}

static intptr_t numberIn(const char *path, intptr_t otherwise) {
  intptr_t number;
  return std::ifstream(path) >> number ? number : otherwise;
}

Allowance findAllowance() {
  constexpr intptr_t NeverOvercommit = 2;
  intptr_t writable = limitOf(RLIMIT_DATA);
  if (numberIn("/proc/sys/vm/overcommit_memory", 0) == NeverOvercommit)
    writable = std::min(writable, sysconf(_SC_PHYS_PAGES) * Page / 2);
  return {limitOf(RLIMIT_AS), writable, numberIn("/proc/sys/vm/max_map_count", 65530)};
}

} // namespace ebb::runtime
