#include "runtime/tape/revisions.h"

#include "runtime/tape/tape.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ebb::runtime {
namespace {

using Line [[gnu::vector_size(64), gnu::aligned(1), gnu::may_alias]] = uint64_t;
constexpr intptr_t LineSize = sizeof(Line), LinesPerMask = 64;

Line &lineAt(intptr_t address) { return *reinterpret_cast<Line *>(address); }

/// The cache lines of a range. The first and the last are moved inwards to stay within it.
struct Lines {
  Range range;

  intptr_t count() const { return (range.end - (range.begin & -LineSize) - 1) / LineSize + 1; }
  intptr_t maskCount() const { return (count() - 1) / LinesPerMask + 1; }
  intptr_t operator[](intptr_t index) const {
    return std::clamp((range.begin & -LineSize) + index * LineSize, range.begin,
                      range.end - LineSize);
  }

  bool differs(intptr_t index, intptr_t distance) const {
    Line change = lineAt((*this)[index]) ^ lineAt((*this)[index] + distance);
    return __builtin_reduce_or(change) != 0;
  }

  /// Visits the addresses of those whose bits are set.
  template <class Visitor> void forEachOf(const uint64_t *masks, Visitor visit) const {
    for (intptr_t word = 0; word != maskCount(); ++word)
      for (uint64_t left = masks[word]; left; left &= left - 1)
        visit((*this)[word * LinesPerMask + std::countr_zero(left)]);
  }
};

/// Judges by a sample, whose steps of the golden ratio fall in with no length of a row.
bool hasMostlyChanged(Lines lines, intptr_t distance) {
  intptr_t samples = std::clamp<intptr_t>(lines.count() / 8, 3, 24), changed = 0;
  for (uint32_t turn = 1; turn <= samples; ++turn)
    changed += lines.differs((turn * 0x9e3779b9U) * lines.count() >> 32, distance);
  return 2 * changed > samples;
}

/// Sets the bit of each line that differs, and returns how many do.
[[gnu::target_clones("avx512f", "avx2", "default")]] intptr_t
findChanges(Lines lines, Range unchanged, intptr_t distance, uint64_t *masks) {
  intptr_t changed = 0;
  for (intptr_t first = 0; first < lines.count(); first += LinesPerMask) {
    intptr_t last = std::min(first + LinesPerMask, lines.count()) - 1;
    Range all = {lines[first], lines[last] + LineSize};
    uint64_t mask = 0;
    if (!unchanged.contains(all) &&
        std::memcmp(startOf(all), startOf(all.shifted(distance)), all.size()) != 0)
      for (intptr_t index = last; index >= first; --index)
        mask = mask << 1 | static_cast<uint64_t>(lines.differs(index, distance));
    changed += std::popcount(*masks++ = mask);
  }
  return changed;
}

} // namespace

/// On the tape, it is followed by its masks and its lines.
class Revision {
public:
  /// The first of a history.
  Revision() = default;

  Revision(Revision &earlier, Lines lines, intptr_t distance, std::span<const uint64_t> changes)
      : first(earlier.first), earlier(&earlier), number(earlier.number + 1), lines(lines),
        distance(distance) {
    std::ranges::copy(changes, masks());
    Line *change = differences();
    lines.forEachOf(masks(), [&](intptr_t address) {
      Line &held = lineAt(address + distance);
      held ^= *change++ = held ^ lineAt(address);
    });
    earlier.later = first->inForce = this;
  }

  void restore() {
    Revision *&present = first->inForce;
    for (; present->number > number; present = present->earlier)
      present->toggle();
    while (present != this)
      (present = present->later)->toggle();
  }

private:
  uint64_t *masks() { return reinterpret_cast<uint64_t *>(this + 1); }
  Line *differences() { return reinterpret_cast<Line *>(masks() + lines.maskCount()); }

  void toggle() {
    lines.forEachOf(masks(), [change = differences(), to = distance](intptr_t address) mutable {
      lineAt(address + to) ^= *change++;
    });
  }

  Revision *first = this, *earlier = nullptr, *later = nullptr;
  /// The first one knows which revision the copies hold.
  Revision *inForce = this;
  size_t number = 0;
  Lines lines = {};
  intptr_t distance = 0;
};

void History::start() { newest = new (allocateOnTape(sizeof(Revision))) Revision; }

std::optional<size_t> History::revise(Range range, Range unchanged, intptr_t distance) {
  constexpr intptr_t Shortest = 1024;
  Lines lines = {range};
  if (range.size() < Shortest || hasMostlyChanged(lines, distance))
    return std::nullopt;
  changes.resize(lines.maskCount());
  intptr_t changed = findChanges(lines, unchanged, distance, changes.data());
  if (4 * changed > 3 * lines.count())
    return std::nullopt;
  if (changed == 0)
    return 0;
  size_t bytes = sizeof(Revision) + std::span(changes).size_bytes() + changed * LineSize;
  newest = new (allocateOnTape(bytes)) Revision(*newest, lines, distance, changes);
  return bytes;
}

} // namespace ebb::runtime

void __ebb_restore_revision(void *revision) {
  if (revision)
    static_cast<ebb::runtime::Revision *>(revision)->restore();
}
