// The process's address space, as sorted lists of ranges.
#ifndef EBB_RUNTIME_SUPPORT_MAPPINGS_H
#define EBB_RUNTIME_SUPPORT_MAPPINGS_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ebb::runtime {

struct Range {
  intptr_t begin, end;

  intptr_t size() const { return end - begin; }
  bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  Range shifted(intptr_t offset) const { return {begin + offset, end + offset}; }
  bool operator==(const Range &) const = default;
};

inline Range rangeOf(const void *memory, size_t bytes) {
  auto begin = reinterpret_cast<intptr_t>(memory);
  return {begin, begin + static_cast<intptr_t>(bytes)};
}

inline char *startOf(Range range) { return reinterpret_cast<char *>(range.begin); }

inline constexpr intptr_t Page = 4096, HugePage = 2 << 20;

/// User addresses on x86-64 Linux lie below this.
inline constexpr intptr_t AddressLimit = (intptr_t{1} << 47) - Page;

/// The whole pages of a size that lie in a range. If there are none, its size may be negative.
inline Range pagesWithin(Range range, intptr_t page) {
  return {(range.begin + page - 1) & -page, range.end & -page};
}

/// Has the kernel try an address, since it answers a bad one with an error and not with a signal.
bool kernelCanReach(intptr_t address, bool writes);

/// All that is mapped with some access just now, in ascending order.
std::vector<Range> readMappings();

/// Joins sorted ranges that lie at most `gap` apart.
std::vector<Range> coalesce(const std::vector<Range> &ranges, intptr_t gap);

/// The parts of a range that none of the sorted `holes` covers.
std::vector<Range> subtract(Range range, const std::vector<Range> &holes);

} // namespace ebb::runtime

#endif
