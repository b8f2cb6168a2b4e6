// The tests of addresses that come before a long way (core/shortcuts/Guards.h) and before a
// versioned loop. Those may run millions of times, so a request remembers the pages that have
// passed.
#include "runtime/tape/sweep.h"

#include <algorithm>

namespace ebb::runtime {
namespace {

constexpr uintptr_t PageBytes = 4096;

class PassedPages : public Extension {
public:
  bool allows(uintptr_t page, bool writes) {
    if (!table)
      return kernelCanReach(page * PageBytes, writes);
    std::atomic<uintptr_t> &entry = table->entries[writes][page % Entries];
    if (entry.load(std::memory_order_relaxed) != page && !kernelCanReach(page * PageBytes, writes))
      return false;
    entry.store(page, std::memory_order_relaxed);
    return true;
  }

  /// The caller of a recording may unmap memory between its sweeps, and may keep thousands.
  void forwardDone() override {
    if (request().recorded)
      table.reset();
  }
  void replayBegins() override {
    if (!table)
      table = std::make_unique<Table>();
  }
  void reverseBegins() override { replayBegins(); }
  void reverseDone() override { forwardDone(); }

private:
  static constexpr size_t Entries = 1024;
  struct Table {
    std::atomic<uintptr_t> entries[2][Entries] = {};
  };
  std::unique_ptr<Table> table = std::make_unique<Table>();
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
    const auto *first = reinterpret_cast<const void *>(from);
    return from >= to || __ebb_accessible(first, first, to - from, 0);
  };
  if (knownBegin >= knownEnd)
    return canRead(begin, end);
  // The rest of a page that is read anyway needs no test.
  using ebb::runtime::Page;
  return canRead(begin, knownBegin & -Page) && canRead((knownEnd + Page - 1) & -Page, end);
}

int __ebb_disjoint(const ebb::abi::AccessRange *ranges, size_t written, size_t count) {
  for (size_t i = 0; i < written; ++i)
    for (size_t j = i + 1; j < count; ++j)
      if (ranges[i].begin < ranges[j].end && ranges[j].begin < ranges[i].end)
        return false;
  return true;
}
