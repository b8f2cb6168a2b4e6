// A map from ranges of byte positions to values, in which a later range covers earlier ones.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_INTERVALS_H
#define EBB_LIBRARIES_RUNTIME_FILES_INTERVALS_H

#include <algorithm>
#include <cstdint>
#include <map>

namespace ebb::runtime::files {

/// `Value::after(n)` is the value for what is left of a range without its first n bytes.
template <class Value> class Intervals {
public:
  void assign(uint64_t begin, uint64_t end, Value value) {
    erase(begin, end);
    if (begin < end)
      ranges.emplace(begin, Entry{end, value});
  }

  void erase(uint64_t begin, uint64_t end) {
    if (begin >= end)
      return;
    splitAt(begin);
    splitAt(end);
    ranges.erase(ranges.lower_bound(begin), ranges.lower_bound(end));
  }

  /// Calls visit(begin, end, value) for the parts of the ranges within [begin, end), in order.
  template <class Visit> void forEach(uint64_t begin, uint64_t end, Visit visit) const {
    auto each = ranges.upper_bound(begin);
    if (each != ranges.begin())
      --each;
    for (; each != ranges.end() && each->first < end; ++each) {
      uint64_t from = std::max(begin, each->first), to = std::min(end, each->second.end);
      if (from < to)
        visit(from, to, each->second.value.after(from - each->first));
    }
  }

private:
  struct Entry {
    uint64_t end;
    Value value;
  };

  void splitAt(uint64_t position) {
    auto next = ranges.lower_bound(position);
    if (next == ranges.begin())
      return;
    auto &[begin, entry] = *std::prev(next);
    if (entry.end <= position)
      return;
    ranges.emplace_hint(next, position, Entry{entry.end, entry.value.after(position - begin)});
    entry.end = position;
  }

  std::map<uint64_t, Entry> ranges;
};

} // namespace ebb::runtime::files

#endif
