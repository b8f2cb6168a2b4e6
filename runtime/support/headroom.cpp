#include "runtime/support/headroom.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <optional>

namespace ebb::runtime {
namespace {

/// A file's text, after a line break so that each line follows one.
std::string readFile(const std::string &path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return '\n' + text;
}

/// The number after a key that starts a line.
std::optional<size_t> numberIn(const std::string &text, const std::string &key = "") {
  size_t at = text.find('\n' + key);
  if (at == std::string::npos)
    return std::nullopt;
  const char *begin = &text[at + 1 + key.size()];
  char *end;
  size_t number = std::strtoull(begin, &end, 10);
  return end == begin ? std::nullopt : std::optional(number);
}

size_t lessReserve(size_t free, size_t total) {
  return free - std::min({free, total / 16, size_t{1} << 30});
}

/// Where a version of control groups keeps its figures.
struct Hierarchy {
  const char *controller, *mount, *usage, *prefixOfTotals;
  /// Beyond memory.max the process is killed, and beyond memory.high slowed down to a crawl.
  std::initializer_list<const char *> limits;
};

constexpr Hierarchy Hierarchies[] = {
    {"::", "/sys/fs/cgroup", "/memory.current", "", {"/memory.max", "/memory.high"}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "/memory.usage_in_bytes",
     "total_",
     {"/memory.limit_in_bytes"}}};

size_t headroomOfGroup(const Hierarchy &names, const std::string &folder) {
  constexpr size_t Unlimited = size_t{1} << 62;
  size_t limit = Unlimited;
  for (const char *name : names.limits)
    limit = std::min(limit, numberIn(readFile(folder + name)).value_or(Unlimited));
  if (limit >= Unlimited)
    return SIZE_MAX;
  size_t used = numberIn(readFile(folder + names.usage)).value_or(0);
  std::string figures = readFile(folder + "/memory.stat"), prefix = names.prefixOfTotals;
  for (const char *cache : {"active_file ", "inactive_file "})
    used -= std::min(used, numberIn(figures, prefix + cache).value_or(0));
  return lessReserve(limit - std::min(limit, used), limit);
}

} // namespace

size_t memoryHeadroom(const std::string &root) {
  size_t least = SIZE_MAX;
  std::string machine = readFile(root + "/proc/meminfo");
  if (std::optional<size_t> free = numberIn(machine, "MemAvailable:"))
    least = lessReserve(1024 * (*free + numberIn(machine, "SwapFree:").value_or(0)),
                        1024 * numberIn(machine, "MemTotal:").value_or(0));

  std::string groups = readFile(root + "/proc/self/cgroup");
  for (const Hierarchy &names : Hierarchies) {
    size_t at = groups.find(names.controller + std::string("/"));
    if (at == std::string::npos)
      continue;
    at = groups.find('/', at);
    // A container sees its own group at the top, whatever the path says.
    for (std::string path = groups.substr(at, groups.find('\n', at) - at) + '/'; !path.empty();) {
      path.resize(path.rfind('/'));
      least = std::min(least, headroomOfGroup(names, root + names.mount + path));
    }
  }
  return least;
}

} // namespace ebb::runtime
