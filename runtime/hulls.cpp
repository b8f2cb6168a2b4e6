// The ranges of memory that a loop nest reaches: the test that lets it run its fast version, and
// the copies that the reverse sweep reads in place of taped values.
#include "runtime/sweep.h"

#include <algorithm>
#include <cstring>
#include <emmintrin.h>

namespace ebb::runtime {
namespace {

/// The thread's latest copy of a range. Whether a mesh or a coefficient stays constant is seldom
/// provable, but it is cheap to see: a range that has changed mostly differs within a few bytes.
struct Copy {
  uint64_t tape;
  intptr_t begin, end, distance;
};

constinit thread_local size_t justKept;

/// The entry for a range, or else the one of its set whose loss costs least.
Copy &findCopy(uint64_t tape, intptr_t begin) {
  static constinit thread_local std::array<Copy, 4> sets[127] = {};
  auto &set = sets[static_cast<uintptr_t>(begin) / 8 % std::size(sets)];
  return *std::ranges::min_element(set, {}, [&](const Copy &copy) -> intptr_t {
    return copy.tape != tape ? 0 : copy.begin == begin ? -1 : copy.end - copy.begin;
  });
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

intptr_t __ebb_keep(intptr_t begin, intptr_t end) {
  using namespace ebb::runtime;
  justKept = 0;
  if (begin >= end)
    return 0;
  const auto *original = reinterpret_cast<const char *>(begin);
  size_t bytes = end - begin;
  uint64_t tape = context().tape->identity();
  Copy &latest = findCopy(tape, begin);
  if (latest.tape == tape && latest.begin == begin && latest.end >= end &&
      std::memcmp(original, original + latest.distance, bytes) == 0)
    return latest.distance;

  // The copy is aligned like the original, as far as vector loads can tell.
  size_t alignment = bytes >= 256 ? 64 : ebb::abi::TapeAlignment;
  auto room = reinterpret_cast<intptr_t>(allocateOnTape(bytes + alignment - 1));
  intptr_t copy = room + ((begin - room) & (alignment - 1));
  constexpr size_t ShortestStream = 8192;
  if (outgrowsCaches(tape, bytes) && bytes >= ShortestStream)
    stream(reinterpret_cast<char *>(copy), original, bytes);
  else
    std::memcpy(reinterpret_cast<char *>(copy), original, bytes);
  justKept = bytes;
  latest = {tape, begin, end, copy - begin};
  return latest.distance;
}

size_t __ebb_bytes_just_kept() { return ebb::runtime::justKept; }

int __ebb_disjoint(const ebb::abi::Hull *hulls, size_t written, size_t count) {
  for (size_t i = 0; i < written; ++i)
    for (size_t j = i + 1; j < count; ++j)
      if (hulls[i].begin < hulls[j].end && hulls[j].begin < hulls[i].end)
        return false;
  return true;
}
