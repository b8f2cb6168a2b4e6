// The ranges of memory that a loop nest reaches: the test that lets it run its fast version, and
// the copies that the reverse sweep reads in place of taped values.
#include "runtime/sweep.h"

#include <cstring>

namespace ebb::runtime {
namespace {

/// The thread's latest copy of a range. Whether a mesh or a coefficient stays constant is seldom
/// provable, but it is cheap to see: a range that has changed mostly differs within a few bytes.
struct Copy {
  uint64_t tape;
  intptr_t begin, end, distance;
};

thread_local Copy latestCopies[251];

} // namespace
} // namespace ebb::runtime

intptr_t __ebb_keep(intptr_t begin, intptr_t end) {
  using namespace ebb::runtime;
  if (begin >= end)
    return 0;
  const auto *original = reinterpret_cast<const char *>(begin);
  size_t bytes = end - begin;
  uint64_t tape = context().tape->identity();
  Copy &latest = latestCopies[static_cast<uintptr_t>(begin) / 8 % std::size(latestCopies)];
  if (latest.tape == tape && latest.begin == begin && latest.end >= end &&
      std::memcmp(original, original + latest.distance, bytes) == 0)
    return latest.distance;

  // The copy is aligned like the original, as far as vector loads can tell.
  size_t alignment = bytes >= 256 ? 64 : ebb::abi::TapeAlignment;
  auto room = reinterpret_cast<intptr_t>(allocateOnTape(bytes + alignment - 1));
  intptr_t copy = room + ((begin - room) & (alignment - 1));
  std::memcpy(reinterpret_cast<char *>(copy), original, bytes);
  latest = {tape, begin, end, copy - begin};
  return latest.distance;
}

int __ebb_disjoint(const ebb::abi::Hull *hulls, size_t written, size_t count) {
  for (size_t i = 0; i < written; ++i)
    for (size_t j = i + 1; j < count; ++j)
      if (hulls[i].begin < hulls[j].end && hulls[j].begin < hulls[i].end)
        return false;
  return true;
}
