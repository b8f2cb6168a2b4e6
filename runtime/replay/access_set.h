// The bytes that the program touches in some way, found as it runs. The stack frames that are made
// within a request never count (stacks.h).
#ifndef EBB_RUNTIME_REPLAY_ACCESS_SET_H
#define EBB_RUNTIME_REPLAY_ACCESS_SET_H

#include "runtime/replay/byte_set.h"
#include "runtime/support/stacks.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace ebb::runtime {

/// Joins the range to the last one if they touch.
inline void append(std::vector<Range> &ranges, Range range) {
  if (!ranges.empty() && ranges.back().end == range.begin)
    ranges.back().end = range.end;
  else
    ranges.push_back(range);
}

inline size_t sizeOf(std::span<const Range> ranges) {
  size_t bytes = 0;
  for (Range range : ranges)
    bytes += range.size();
  return bytes;
}

/// Shows a function each aligned T that lies wholly in the ranges.
template <class T, class Function> void forEach(std::span<const Range> ranges, Function visit) {
  constexpr intptr_t Size = sizeof(T);
  for (Range range : ranges)
    for (intptr_t at = (range.begin + Size - 1) & -Size; at + Size <= range.end; at += Size)
      visit(reinterpret_cast<const T *>(at));
}

/// Copy the ranges' bytes into a row, and back. Both return the end of the row.
inline char *gather(std::span<const Range> ranges, char *copy) {
  for (Range range : ranges)
    copy = std::copy_n(startOf(range), range.size(), copy);
  return copy;
}

inline const char *scatter(const char *copy, std::span<const Range> ranges) {
  for (Range range : ranges) {
    std::memcpy(startOf(range), copy, range.size());
    copy += range.size();
  }
  return copy;
}

/// The pages around a range, as far as they are a transient stack's. None if it is on no such
/// stack.
inline std::optional<Range> transientPages(Range range) {
  std::optional<Range> stack = transientStackAt(range.begin);
  if (!stack)
    return std::nullopt;
  return Range{std::max(range.begin & -Page, stack->begin),
               std::min((range.end + Page) & -Page, stack->end)};
}

/// Adds a range to a set, and first shows `onNew` each part that is neither in it nor on a stack.
template <class Function> void insertNew(ByteSet &set, Range range, Function onNew) {
  if (std::optional<Range> pages = transientPages(range))
    return set.insert(*pages);
  set.forEachGap(range, [&](Range gap) {
    onNew(gap);
    set.insert(gap);
  });
}

/// One thread at a time may add to it.
class AccessSet {
public:
  /// The bytes that need not be added.
  const ByteSet &known() const { return bytes; }
  void add(Range range) {
    insertNew(bytes, range, [this](Range fresh) { append(unsorted, fresh); });
  }

  /// Sorted and disjoint.
  std::vector<Range> ranges() const { return sortAndJoin(unsorted); }

  static std::vector<Range> sortAndJoin(std::vector<Range> ranges) {
    std::ranges::sort(ranges, {}, &Range::begin);
    return ranges.size() > 1 ? coalesce(ranges, 0) : std::move(ranges);
  }

private:
  ByteSet bytes;
  std::vector<Range> unsorted;
};

} // namespace ebb::runtime

#endif
