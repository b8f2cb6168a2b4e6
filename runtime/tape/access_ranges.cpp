// The ranges of memory that a versioned loop accesses: the test that lets it run its fast version,
// and the copies that the reverse sweep reads in place of taped values.
#include "runtime/support/mappings.h"
#include "runtime/support/wrapping.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <emmintrin.h>

namespace ebb::runtime {
namespace {

/// The thread's latest copy of a range. Whether a mesh or a coefficient stays constant is seldom
/// provable, but it is cheap to see: a range that has changed mostly differs within a few bytes.
///
/// Successive loops read one array with different halos, so a copy has some room to grow.
struct Copy {
  uint64_t tape;
  Range held, room;
  intptr_t distance;
};

constinit thread_local size_t justKept;

char *at(intptr_t address) { return reinterpret_cast<char *>(address); }

/// The entry that has room for a range, or else the one of its set whose loss costs least. Ranges
/// of about the same place and size mostly share a set.
Copy &findCopy(uint64_t tape, Range range) {
  static constinit thread_local std::array<Copy, 4> sets[127] = {};
  auto size = static_cast<uint64_t>(range.size());
  auto &set = sets[(range.begin + size / 2) / std::bit_floor(size) % std::size(sets)];
  return *std::ranges::min_element(set, {}, [&](const Copy &copy) -> intptr_t {
    return copy.tape != tape ? 0 : copy.room.contains(range) ? -1 : copy.held.size();
  });
}

/// Makes a copy hold a range, unless what it has of that has changed since.
bool extend(Copy &copy, Range range) {
  Range common = {std::max(range.begin, copy.held.begin), std::min(range.end, copy.held.end)};
  if (common.size() <= 0 ||
      std::memcmp(at(common.begin), at(common.begin + copy.distance), common.size()) != 0)
    return false;
  for (Range rim : {Range{range.begin, common.begin}, Range{common.end, range.end}}) {
    std::memcpy(at(rim.begin + copy.distance), at(rim.begin), rim.size());
    justKept += rim.size();
  }
  copy.held = {std::min(range.begin, copy.held.begin), std::max(range.end, copy.held.end)};
  return true;
}

/// Whether the thread has copied more to this tape than the caches will hold until it is read.
bool outgrowsCaches(uint64_t tape, size_t bytes) {
  constexpr size_t Cached = size_t{8} << 20;
  static constinit thread_local std::pair<uint64_t, size_t> copied;
  copied = {tape, bytes + (copied.first == tape ? copied.second : 0)};
  return copied.second > Cached;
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

} // namespace
} // namespace ebb::runtime

intptr_t __ebb_keep(intptr_t begin, intptr_t end, intptr_t recalled) {
  using namespace ebb::runtime;
  justKept = 0;
  if (begin >= end || recalled)
    return recalled;
  // A range of tangents comes as the sum of a range and an offset, which has yet to wrap.
  Range range = Range{begin, end}.shifted(begin < 0 ? AddressSpan : 0);
  uint64_t tape = context().tape->identity();
  Copy &latest = findCopy(tape, range);
  if (latest.tape == tape && latest.room.contains(range) && extend(latest, range))
    return latest.distance;

  size_t bytes = justKept = range.size();
  Range room = {range.begin - range.size() / 64, range.end + range.size() / 64};
  // The copy is aligned like the original, as far as vector loads can tell.
  size_t alignment = bytes >= 256 ? 64 : ebb::abi::TapeAlignment;
  intptr_t distance =
      reinterpret_cast<intptr_t>(allocateOnTape(room.size() + alignment - 1)) - room.begin;
  distance += -distance & (alignment - 1);
  constexpr size_t ShortestStream = 8192;
  // One core of a Xeon streams more slowly than it copies.
  if (!__builtin_cpu_is("intel") && outgrowsCaches(tape, bytes) && bytes >= ShortestStream)
    stream(at(range.begin + distance), at(range.begin), bytes);
  else
    std::memcpy(at(range.begin + distance), at(range.begin), bytes);
  latest = {tape, range, room, distance};
  return distance;
}

void *__ebb_gather(const char *first, intptr_t stride, size_t count, size_t size) {
  using namespace ebb::runtime;
  auto *copy = static_cast<char *>(allocateOnTape(justKept = count * size));
  for (char *to = copy; to != copy + justKept; to += size, first += stride)
    std::memcpy(to, first, size);
  return copy;
}

size_t __ebb_bytes_just_kept() { return ebb::runtime::justKept; }

int __ebb_disjoint(const ebb::abi::AccessRange *ranges, size_t written, size_t count) {
  for (size_t i = 0; i < written; ++i)
    for (size_t j = i + 1; j < count; ++j)
      if (ranges[i].begin < ranges[j].end && ranges[j].begin < ranges[i].end)
        return false;
  return true;
}
