#include "runtime/replay/kept_reads.h"

#include "runtime/replay/pinned_memory.h"
#include "runtime/support/error.h"
#include "runtime/support/hash.h"

#include <string_view>

namespace ebb::runtime {

uint64_t fingerprintOf(std::span<const Range> ranges) {
  uint64_t hash = 0;
  for (Range range : ranges)
    hash = mix(hash, std::hash<std::string_view>()({startOf(range), size_t(range.size())}));
  return hash;
}

KeptReads::KeptReads(const AccessSet &read, const ByteSet &written, std::vector<Range> constants) {
  constants = AccessSet::sortAndJoin(std::move(constants));
  for (Range range : read.ranges())
    written.forEachGap(range, [&](Range gap) {
      for (Range constant : constants)
        if (constant.overlaps(gap))
          constantPlaces.push_back(
              {std::max(gap.begin, constant.begin), std::min(gap.end, constant.end)});
      for (Range rest : subtract(gap, constants))
        places.push_back(rest);
    });
  copy = std::make_unique_for_overwrite<char[]>(sizeOf(places));
  gather(places, copy.get());
  fingerprint = fingerprintOf(places);
  constantFingerprint = fingerprintOf(constantPlaces);
}

std::vector<Range> KeptReads::ranges() const {
  std::vector<Range> all = places;
  all.insert(all.end(), constantPlaces.begin(), constantPlaces.end());
  return all;
}

template <class Function> void KeptReads::forEachDifference(Function visit) const {
  char *kept = copy.get();
  for (Range rest : places)
    while (rest.size() > 0) {
      size_t bytes = std::min(rest.size(), Page - rest.begin % Page);
      if (std::memcmp(kept, startOf(rest), bytes) != 0)
        visit(rangeOf(startOf(rest), bytes), kept);
      kept += bytes;
      rest.begin += bytes;
    }
}

std::vector<Range> KeptReads::changed() const {
  std::vector<Range> parts;
  forEachDifference([&](Range part, char *) { append(parts, part); });
  return parts;
}

void KeptReads::exchange() {
  forEachDifference(
      [](Range part, char *kept) { std::swap_ranges(kept, kept + part.size(), startOf(part)); });
}

void KeptReads::checkConstants() const {
  if (fingerprintOf(constantPlaces) != constantFingerprint)
    fail("an ebb_const array has changed since ebb_record, and the recording's replays read it. "
         "Leave it as it is until ebb_release, or take it off the list, so that ebb keeps a copy.");
}

void KeptReads::swapIn() {
  checkConstants();
  exchange();
}

void KeptReads::swapOut() {
  checkConstants();
  if (fingerprintOf(places) != fingerprint)
    PinnedMemory::failAsShared();
  exchange();
}

} // namespace ebb::runtime
