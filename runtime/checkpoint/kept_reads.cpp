#include "runtime/checkpoint/kept_reads.h"

namespace ebb::runtime {

KeptReads::KeptReads(const AccessSet &read, const ByteSet &written) {
  for (Range range : read.ranges())
    written.forEachGap(range, [&](Range gap) { places.push_back(gap); });
  copy = std::make_unique_for_overwrite<char[]>(sizeOf(places));
  gather(places, copy.get());
}

void KeptReads::exchange() {
  char *kept = copy.get();
  for (Range rest : places)
    while (rest.size() > 0) {
      size_t bytes = std::min(rest.size(), Page - rest.begin % Page);
      if (std::memcmp(kept, startOf(rest), bytes) != 0)
        std::swap_ranges(kept, kept + bytes, startOf(rest));
      kept += bytes;
      rest.begin += bytes;
    }
}

} // namespace ebb::runtime
