// The copies of memory that the reverse sweep reads in place of taped values.
//
// Whether a mesh or a coefficient stays constant is not always provable, but it is cheap to see: a
// range that has changed mostly differs within a few bytes. So a thread remembers its latest copy
// of each address, and uses it again if it still holds the same, or nearly (revisions.h).
//
// Loops read one array by rows, through a window that slides, or with different halos. A copy
// therefore has *room* to grow. Each place in the program learns how far its last copy was asked to
// grow, and gives that much room to its next. It also learns whether looking for a copy pays at
// all.
//
// Where the engine has proved that a loop leaves an array as it is, each run of that loop is a
// *period*, within which nothing is compared twice.
#include "runtime/support/mappings.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/wrapping.h"
#include "runtime/tape/revisions.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <emmintrin.h>
#include <map>
#include <unordered_map>
#include <utility>

namespace ebb::runtime {
namespace {

constinit thread_local size_t justKept;

char *at(intptr_t address) { return reinterpret_cast<char *>(address); }

Range spanOf(Range x, Range y) { return {std::min(x.begin, y.begin), std::max(x.end, y.end)}; }

/// Its size is negative by the gap between ranges that do not overlap.
Range commonPartOf(Range x, Range y) {
  return {std::max(x.begin, y.begin), std::min(x.end, y.end)};
}

/// Whether the thread's last tape had more copies than the caches hold, as this one will then have.
/// A first tape is on pages that the kernel has just cleared, and so has left in the cache.
bool outgrowsCaches(size_t bytes) {
  constexpr size_t Cached = size_t{8} << 20;
  static constinit thread_local uint64_t tape;
  static constinit thread_local size_t copied, copiedBefore;
  if (uint64_t now = context().tape->identity(); std::exchange(tape, now) != now)
    copiedBefore = std::exchange(copied, 0);
  copied += bytes;
  return copiedBefore > Cached;
}

/// Copies past the caches, which spares reading the target and keeps the program's data in them.
void stream(char *to, const char *from, size_t bytes) {
  constexpr size_t Line = 64;
  size_t done = -reinterpret_cast<uintptr_t>(to) % Line;
  std::memcpy(to, from, done);
  for (size_t end = done + (bytes - done) / Line * Line; done != end; done += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i *>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i *>(from + done)));
  _mm_sfence();
  std::memcpy(to + done, from + done, bytes - done);
}

void fill(Range range, intptr_t distance) {
  constexpr intptr_t ShortestStream = 8192;
  if (range.size() <= 0)
    return;
  // One core of a Xeon streams more slowly than it copies.
  if (!__builtin_cpu_is("intel") && outgrowsCaches(range.size()) && range.size() >= ShortestStream)
    stream(at(range.begin + distance), startOf(range), range.size());
  else
    std::memcpy(at(range.begin + distance), startOf(range), range.size());
}

bool matchesCopy(Range range, intptr_t distance) {
  return range.size() <= 0 ||
         std::memcmp(startOf(range), at(range.begin + distance), range.size()) == 0;
}

/// Returns the distance to a place on the tape, which is aligned alike as far as vectors can tell.
intptr_t reserve(Range room) {
  justKept = room.size();
  size_t alignment = room.size() >= 256 ? 64 : abi::TapeAlignment;
  intptr_t distance =
      reinterpret_cast<intptr_t>(allocateOnTape(room.size() + alignment - 1)) - room.begin;
  return distance + (-distance & (alignment - 1));
}

intptr_t copyPlainly(Range range) {
  intptr_t distance = reserve(range);
  fill(range, distance);
  return distance;
}

/// A range that has been asked for, and where its copy is.
struct Answer {
  Range range = {};
  uint64_t tape = 0;
  intptr_t distance = 0;

  bool answers(Range asked, uint64_t on) const { return range == asked && tape == on; }
};

/// What has become of the copies that one call in the program has asked for.
class Place {
public:
  /// All that has been asked of its last copy and of those that outgrew it, relative to its origin.
  Range reach = {};
  Answer last;

  /// So it wastes no more than it uses, but for its latest room.
  bool deservesRoom() const { return granted <= 2 * filled; }
  void noteRoom(intptr_t bytes) { granted += bytes; }
  void noteFilled(intptr_t bytes) { filled += bytes; }

  /// A search takes as long as copying a short row. Where it keeps finding that the row has
  /// changed, as in an elimination, it is only tried now and then.
  bool skipsSearch(Range range) {
    constexpr intptr_t LongestSkipped = 4 * BytesPerSearch, Patience = 64, Pause = 4096;
    if (range.size() > LongestSkipped || savedSearches > -Patience)
      return false;
    if (++skipped % Pause == 0)
      savedSearches = 0;
    return true;
  }
  void noteChanged() { --savedSearches; }
  void noteShared(intptr_t bytes) { savedSearches += 1 + bytes / BytesPerSearch; }

private:
  static constexpr intptr_t BytesPerSearch = 512;
  intptr_t granted = 0, filled = 0, savedSearches = 0, skipped = 0;
};

class Copies {
public:
  explicit Copies(bool revises) : revises(revises) {}

  Revision *revision() {
    followTape();
    return history.latest();
  }

  intptr_t keep(Range range, uint64_t period, const void *caller) {
    followTape();
    // Slices that overlap ask for one range, one after the other.
    if (!period || period != latestPeriod || !latest.answers(range, tape))
      latest = {range, tape, keepFor(placeOf(caller), range, period)};
    latestPeriod = period;
    return latest.distance;
  }

private:
  /// Between two rows lie their halos.
  static constexpr intptr_t WidestGap = 256, ShortRow = 1 << 10, LongestRow = 64 << 10;

  struct Copy {
    /// Where the addresses begin of which this is the latest copy.
    intptr_t begin;
    /// Only a revision changes what is held, since some loop's reverse will read it.
    Range held, room;
    size_t serial;
    Place *maker;
    intptr_t distance = 0;
    /// That of the place which made the first of the copies that this one outgrew.
    Range *reach = nullptr;
    intptr_t origin = 0;
    /// What has been found up to date in a period.
    Range checked = {};
    uint64_t checkedIn = 0;

    void noteReach(Range range) const { *reach = spanOf(*reach, range.shifted(-origin)); }

    bool touchesChecked(Range range, uint64_t period) const {
      return period && period == checkedIn && commonPartOf(range, checked).size() >= 0;
    }

    void noteChecked(Range range, uint64_t period) {
      if (!period)
        return;
      checked = touchesChecked(range, period) ? spanOf(range, checked) : range;
      checkedIn = period;
    }

    /// The part of a range that is known to be up to date. It may be empty.
    Range checkedPartOf(Range range, uint64_t period) const {
      return touchesChecked(range, period) ? commonPartOf(range, checked)
                                           : Range{range.begin, range.begin};
    }

    bool growTo(Range range) {
      Range common = commonPartOf(range, held), gap = {common.end, common.begin};
      // A gap may reach into a page that has gone since.
      auto canRead = [&](intptr_t address) {
        return (address >= (range.begin & -Page) && (address & -Page) < range.end) ||
               kernelCanReach(address, /*writes=*/false);
      };
      if (!room.contains(range) ||
          (gap.size() > 0 && !(canRead(gap.begin) && canRead(gap.end - 1))))
        return false;
      fill({range.begin, held.begin}, distance);
      fill({held.end, range.end}, distance);
      maker->noteFilled(spanOf(held, range).size() - held.size());
      held = spanOf(held, range);
      return true;
    }
  };
  using Entry = std::map<intptr_t, Copy>::iterator;

  /// A short row of weights is asked for again and again, and is compared faster than it is found.
  intptr_t keepFor(Place &place, Range range, uint64_t period) {
    if (range.size() > ShortRow || !place.last.answers(range, tape) ||
        !matchesCopy(range, place.last.distance))
      place.last = {range, tape,
                    place.skipsSearch(range) ? copyPlainly(range) : search(range, period, place)};
    return place.last.distance;
  }

  intptr_t search(Range range, uint64_t period, Place &place) {
    constexpr size_t MostCopies = 1 << 14;
    if (byEnd.size() > MostCopies)
      byEnd.clear();
    const Copy *outgrown = nullptr;
    bool hasChanged = false;
    for (Entry entry : findNeighbours(range)) {
      Copy &copy = entry->second;
      if (!isContinuedBy(copy, range, period)) {
        hasChanged = true;
      } else if (intptr_t shared = commonPartOf(range, copy.held).size(); copy.growTo(range)) {
        if (shared > 0) {
          place.noteShared(shared);
          copy.maker->noteShared(shared);
        }
        copy.noteReach(range);
        copy.noteChecked(range, period);
        widen(entry, range);
        return copy.distance;
      } else if (!outgrown && !hasChanged) {
        outgrown = &copy;
      }
    }
    if (hasChanged)
      place.noteChanged();
    if (revises && !history.latest())
      history.start();
    Copy copy = makeCopy(range, place, outgrown);
    copy.noteChecked(range, period);
    vacate(range);
    byEnd.emplace(range.end, copy);
    return copy.distance;
  }

  /// The table would take as long as a short copy.
  Place &placeOf(const void *caller) {
    auto &[key, place] =
        recentPlaces[reinterpret_cast<uintptr_t>(caller) / 8 % recentPlaces.size()];
    if (std::exchange(key, caller) != caller)
      place = &places[caller];
    return *place;
  }

  void followTape() {
    if (uint64_t now = context().tape->identity(); std::exchange(tape, now) != now) {
      byEnd.clear();
      history.forget();
    }
  }

  /// Whether a copy holds what it has in common with a range, if need be after a revision.
  bool isContinuedBy(const Copy &copy, Range range, uint64_t period) {
    Range common = commonPartOf(range, copy.held);
    if (common.size() <= 0)
      return range.size() <= LongestRow;
    Range checked = copy.checkedPartOf(common, period);
    bool mayRevise = revises && copy.room.contains(range);
    // A revision compares too, and a long range is not gone through twice.
    if ((!mayRevise || common.size() - checked.size() <= LongestRow) &&
        matchesCopy({common.begin, checked.begin}, copy.distance) &&
        matchesCopy({checked.end, common.end}, copy.distance))
      return true;
    std::optional<size_t> bytes =
        mayRevise ? history.revise(common, checked, copy.distance) : std::nullopt;
    justKept += bytes.value_or(0);
    return bytes.has_value();
  }

  Copy makeCopy(Range range, Place &place, const Copy *outgrown) {
    Copy copy = {range.begin, range, range, ++made, &place};
    if (outgrown) {
      // It gets the part of the reach that lies ahead. That is none the first time round, when the
      // room of short rows doubles instead, so that there are few copies to look through.
      outgrown->noteReach(range);
      copy.reach = outgrown->reach;
      copy.origin = outgrown->origin;
      Range known = copy.reach->shifted(copy.origin);
      bool ascends = range.end > outgrown->held.end;
      intptr_t ahead = ascends ? known.end - range.end : range.begin - known.begin;
      if (ahead == 0 && range.size() <= ShortRow)
        ahead = std::min(2 * outgrown->held.size(), LongestRow);
      ascends ? copy.room.end += ahead : copy.room.begin -= ahead;
      *copy.reach = (ascends ? Range{known.begin, range.end} : Range{range.begin, known.end})
                        .shifted(-copy.origin);
    } else {
      Range own = range.shifted(-range.begin);
      copy.reach = &place.reach;
      copy.origin = range.begin;
      copy.room = spanOf(range, std::exchange(*copy.reach, own).shifted(range.begin));
    }
    if (!place.deservesRoom())
      copy.room = range;
    place.noteRoom(copy.room.size());
    place.noteFilled(range.size());
    intptr_t margin = copy.room.size() / 64;
    copy.room = {copy.room.begin - margin, copy.room.end + margin};
    fill(range, copy.distance = reserve(copy.room));
    return copy;
  }

  /// The copies that overlap a range or lie near it. The latest comes first, so that it grows on
  /// through rows that happen to be unchanged.
  std::span<const Entry> findNeighbours(Range range) {
    neighbours.clear();
    for (auto next = byEnd.lower_bound(range.begin - WidestGap);
         next != byEnd.end() && next->second.begin <= range.end + WidestGap; ++next)
      neighbours.push_back(next);
    std::ranges::sort(neighbours, std::greater(), [](Entry each) { return each->second.serial; });
    return neighbours;
  }

  /// Takes a range from the copies that are the latest for it. Each keeps its larger side.
  void vacate(Range range) {
    for (auto next = byEnd.upper_bound(range.begin);
         next != byEnd.end() && next->second.begin < range.end;) {
      intptr_t below = range.begin - next->second.begin, above = next->first - range.end;
      if (above > 0 && above >= below) {
        next->second.begin = range.end;
        break;
      }
      auto earlier = byEnd.extract(next++);
      earlier.key() = range.begin;
      if (below > 0)
        byEnd.insert(std::move(earlier));
    }
  }

  /// Makes a copy the latest for a range too.
  void widen(Entry entry, Range range) {
    Range own = {entry->second.begin, entry->first}, all = spanOf(own, range);
    if (all == own)
      return;
    auto node = byEnd.extract(entry);
    vacate(all);
    node.mapped().begin = all.begin;
    node.key() = all.end;
    byEnd.insert(std::move(node));
  }

  const bool revises;
  uint64_t tape = 0;
  Answer latest;
  uint64_t latestPeriod = 0;
  History history;
  size_t made = 0;
  /// No two overlap.
  std::map<intptr_t, Copy> byEnd;
  std::unordered_map<const void *, Place> places;
  std::array<std::pair<const void *, Place *>, 512> recentPlaces = {};
  std::vector<Entry> neighbours;
};

struct ThreadCopies {
  Copies revised{true}, fixed{false};
};

/// Several threads may pull back through one recording at once.
Copies &copiesOfLoops() {
  ThreadCopies &own = perThread<ThreadCopies>();
  return request().recorded || context().inNestedTeam ? own.fixed : own.revised;
}

Copies &copiesOfIndices() { return perThread<ThreadCopies>().fixed; }

intptr_t keep(Copies &(*among)(), intptr_t begin, intptr_t end, uint64_t period,
              const void *caller) {
  // Fewer bytes are copied faster than they are looked up.
  constexpr intptr_t FewestShared = 128;
  justKept = 0;
  if (begin >= end)
    return 0;
  // A range of tangents comes as the sum of a range and an offset, which has yet to wrap.
  Range range = Range{begin, end}.shifted(begin < 0 ? AddressSpan : 0);
  return range.size() >= FewestShared ? among().keep(range, period, caller) : copyPlainly(range);
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

intptr_t __ebb_keep(intptr_t begin, intptr_t end, uint64_t period) {
  return keep(copiesOfLoops, begin, end, period, __builtin_return_address(0));
}

uint64_t __ebb_begin_period() {
  static constinit thread_local uint64_t latest;
  return ++latest;
}

void *__ebb_revision() { return copiesOfLoops().revision(); }

intptr_t __ebb_keep_indices(intptr_t begin, intptr_t end, intptr_t recalled) {
  justKept = 0;
  return recalled ? recalled : keep(copiesOfIndices, begin, end, 0, __builtin_return_address(0));
}

intptr_t __ebb_keep_scratch(const void *array, size_t bytes) {
  return copyPlainly(rangeOf(array, bytes));
}

void *__ebb_gather(const char *first, intptr_t stride, size_t count, size_t size) {
  auto *copy = static_cast<char *>(allocateOnTape(justKept = count * size));
  if (std::cmp_equal(stride, size))
    return std::memcpy(copy, first, justKept);
  for (char *to = copy; to != copy + justKept; to += size, first += stride)
    std::memcpy(to, first, size);
  return copy;
}

size_t __ebb_bytes_just_kept() { return justKept; }
