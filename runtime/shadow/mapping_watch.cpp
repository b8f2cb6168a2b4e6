#include "runtime/shadow/mapping_watch.h"

#include "runtime/support/mappings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ebb::runtime {

using namespace std::chrono_literals;

bool MappingWatch::open() {
  struct stat status;
  bool ours =
      file >= 0 && fstat(file, &status) == 0 && status.st_dev == device && status.st_ino == inode;
  if (ours && process == getpid())
    return true;
  if (ours)
    close(file);
  file = ::open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0 || fstat(file, &status) != 0)
    return false;
  device = status.st_dev;
  inode = status.st_ino;
  process = getpid();
  return true;
}

std::optional<MappingWatch::Totals> MappingWatch::read(Totals own) {
  char text[160];
  ssize_t length = open() ? pread(file, text, sizeof text, 0) : -1;
  intptr_t pages[6];
  const char *at = text;
  for (intptr_t &field : pages) {
    if (at - text >= length)
      return std::nullopt;
    at = std::from_chars(at, text + length, field = 0).ptr + 1;
  }
  return Totals{pages[0] * Page - own.mapped, pages[5] * Page - own.writable};
}

bool MappingWatch::lookIsDue(Totals own, intptr_t tolerance) {
  std::optional<Totals> totals = read(own);
  Clock::time_point now = Clock::now();
  if (totals && seen) {
    intptr_t change = std::max(std::abs(totals->mapped - seen->mapped),
                               std::abs(totals->writable - seen->writable));
    // A mapping may have given way to another of the same size.
    bool doubtful = change > 0 || now - lastLook > 20ms;
    if (change <= tolerance && (!doubtful || now < restUntil))
      return false;
  }
  seen = totals;
  lastLook = now;
  return true;
}

/// Each look earns a rest of fifty times its length, of which up to a second can be taken ahead.
void MappingWatch::looked() {
  Clock::time_point now = Clock::now();
  restUntil = std::clamp(restUntil, now - 1s, now) + 50 * (now - lastLook);
}

} // namespace ebb::runtime
