// Tries addresses that the program itself has not used, for core/shortcuts/Guards.h and for the
// tests of versioned loops. The kernel does the trying, since it answers a bad address with an
// error and not with a signal. A long way may be taken millions of times, so a request remembers
// the pages that have passed.
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <cerrno>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ebb::runtime {
namespace {

constexpr uintptr_t PageBytes = 4096;

/// Both calls wake nobody. The first reads a word, and the second atomically adds zero to one.
bool kernelCanReach(uintptr_t address, bool writes) {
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

class PassedPages : public Extension {
public:
  bool allows(uintptr_t page, bool writes) {
    std::atomic<uintptr_t> &entry = entries[writes][page % Entries];
    if (entry.load(std::memory_order_relaxed) != page && !kernelCanReach(page * PageBytes, writes))
      return false;
    entry.store(page, std::memory_order_relaxed);
    return true;
  }

private:
  static constexpr size_t Entries = 1024;
  std::atomic<uintptr_t> entries[2][Entries] = {};
};

} // namespace
} // namespace ebb::runtime

int __ebb_accessible(const void *one, const void *other, size_t bytes, int writes) {
  using namespace ebb::runtime;
  const auto [low, high] =
      std::minmax({reinterpret_cast<uintptr_t>(one), reinterpret_cast<uintptr_t>(other)});
  if (bytes == 0)
    return true;
  if (low < PageBytes || high + bytes < high)
    return false;
  auto &passed = request().extension<PassedPages>();
  for (uintptr_t page = low / PageBytes; page <= (high + bytes - 1) / PageBytes; ++page)
    if (!passed.allows(page, writes))
      return false;
  return true;
}

int __ebb_can_widen(intptr_t knownBegin, intptr_t knownEnd, intptr_t begin, intptr_t end) {
  auto canRead = [](intptr_t from, intptr_t to) {
    constexpr intptr_t LongestRim = 1 << 20;
    const auto *first = reinterpret_cast<const void *>(from);
    return from >= to || (to - from <= LongestRim && __ebb_accessible(first, first, to - from, 0));
  };
  return knownBegin < knownEnd ? canRead(begin, knownBegin) && canRead(knownEnd, end)
                               : canRead(begin, end);
}
