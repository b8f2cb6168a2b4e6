#include "runtime/support/mappings.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ebb::runtime {

/// Both calls wake nobody. The first reads a word, and the second atomically adds zero to one.
bool kernelCanReach(intptr_t address, bool writes) {
  address &= -Page;
  const int before = errno;
  uint32_t idle = 0;
  const long result = writes
                          ? syscall(SYS_futex, &idle, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0))
                          : syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &idle, 0);
  const bool reached = result >= 0 || errno == EAGAIN;
  errno = before;
  return reached;
}

std::vector<Range> readMappings() {
  std::FILE *file = std::fopen("/proc/self/maps", "re");
  if (!file)
    fail("cannot read /proc/self/maps (%s), which tells where derivatives can go. Mount /proc.",
         std::strerror(errno));
  std::vector<Range> mappings;
  char *line = nullptr;
  for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
    char *rest;
    uintptr_t begin = std::strtoul(line, &rest, 16), end = std::strtoul(rest + 1, &rest, 16);
    if (begin < AddressLimit && std::strncmp(rest, " ---", 4) != 0)
      mappings.push_back({static_cast<intptr_t>(begin), static_cast<intptr_t>(end)});
  }
  std::free(line);
  std::fclose(file);
  return mappings;
}

std::vector<Range> coalesce(const std::vector<Range> &ranges, intptr_t gap) {
  std::vector<Range> joined;
  for (Range range : ranges) {
    if (!joined.empty() && range.begin - joined.back().end <= gap)
      joined.back().end = std::max(joined.back().end, range.end);
    else
      joined.push_back(range);
  }
  return joined;
}

std::vector<Range> subtract(Range range, const std::vector<Range> &holes) {
  std::vector<Range> parts;
  for (Range hole : holes) {
    if (!hole.overlaps(range))
      continue;
    if (range.begin < hole.begin)
      parts.push_back({range.begin, hole.begin});
    range.begin = hole.end;
  }
  if (range.begin < range.end)
    parts.push_back(range);
  return parts;
}

} // namespace ebb::runtime
