// The process's address space, as sorted lists of ranges.
#ifndef EBB_RUNTIME_MAPPINGS_H
#define EBB_RUNTIME_MAPPINGS_H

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

/// User addresses on x86-64 Linux lie below this.
inline constexpr intptr_t AddressLimit = (intptr_t{1} << 47) - 4096;

/// All that is mapped just now, in ascending order.
std::vector<Range> readMappings();

/// Joins sorted ranges that lie at most `gap` apart.
std::vector<Range> coalesce(const std::vector<Range> &ranges, intptr_t gap);

/// The parts of a range that none of the sorted `holes` covers.
std::vector<Range> subtract(Range range, const std::vector<Range> &holes);

} // namespace ebb::runtime

#endif
