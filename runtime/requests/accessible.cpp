// The tests of addresses that come before a long way (core/shortcuts/Guards.h) and before a
// versioned loop. Those may run millions of times, so a request remembers the pages that have
// passed.
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <bit>

namespace ebb::runtime {
namespace {

constexpr uintptr_t PageBytes = 4096, PagesPerBlock = 32;

class PassedPages : public Extension {
public:
  /// The pages must be in one block.
  bool allows(uintptr_t first, uintptr_t last, bool writes) {
    const uint64_t block = first / PagesPerBlock;
    std::atomic<uint64_t> unkept = 0,
                          &entry = table ? table->entries[writes][block % Entries] : unkept;
    uint64_t passed = entry.load(std::memory_order_relaxed);
    if (passed >> PagesPerBlock != block)
      passed = block << PagesPerBlock;
    const uint64_t wanted = (2ULL << last % PagesPerBlock) - (1ULL << first % PagesPerBlock);
    if ((wanted & ~passed) == 0)
      return true;
    for (uint64_t left = wanted & ~passed; left; left &= left - 1)
      if (!kernelCanReach((block * PagesPerBlock + std::countr_zero(left)) * PageBytes, writes))
        return false;
    entry.store(passed | wanted, std::memory_order_relaxed);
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
  /// An entry has the number of a block, and below it a bit for each of its pages.
  struct Table {
    std::atomic<uint64_t> entries[2][Entries] = {};
  };
  std::unique_ptr<Table> table = std::make_unique<Table>();
};

/// A loop over one row may have dozens of ranges, so this runs in vectors.
[[gnu::target_clones("avx2", "default")]] size_t countOverlaps(const abi::AccessRange *ranges,
                                                               size_t written, size_t count) {
  size_t overlaps = 0;
  for (size_t i = 0; i < written; ++i)
    for (size_t j = i + 1; j < count; ++j)
      overlaps +=
          std::min(ranges[i].end, ranges[j].end) > std::max(ranges[i].begin, ranges[j].begin);
  return overlaps;
}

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
  const uintptr_t last = (high + bytes - 1) / PageBytes;
  for (uintptr_t page = low / PageBytes; page <= last; page = (page | (PagesPerBlock - 1)) + 1)
    if (!passed.allows(page, std::min(page | (PagesPerBlock - 1), last), writes))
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
  return ebb::runtime::countOverlaps(ranges, written, count) == 0;
}
