// A recording's copy of the bytes that its replays read and that are no part of the state. They
// were constant throughout the forward sweep, so they are copied at its end. The caller may change
// them afterwards. So the copy changes places with them for the length of a sweep that replays.
#ifndef EBB_RUNTIME_CHECKPOINT_KEPT_READS_H
#define EBB_RUNTIME_CHECKPOINT_KEPT_READS_H

#include "runtime/checkpoint/access_set.h"

#include <memory>

namespace ebb::runtime {

class KeptReads {
public:
  KeptReads(const AccessSet &read, const ByteSet &written);

  /// Sorted and disjoint.
  std::span<const Range> ranges() const { return places; }
  /// Writes only where the two differ, since the memory may be read-only.
  void exchange();

private:
  std::vector<Range> places;
  std::unique_ptr<char[]> copy;
};

} // namespace ebb::runtime

#endif
