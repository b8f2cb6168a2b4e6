// A recording's copy of the bytes that its replays read and that are no part of the state. They
// were constant throughout the forward sweep, so they are copied at its end. The caller may change
// them afterwards. So the copy changes places with them for the length of a sweep that replays.
//
// What is declared with ebb_const is not copied. A fingerprint shows whether it has stayed the
// same, and another whether some other thread has written to the rest during the replays.
#ifndef EBB_RUNTIME_REPLAY_KEPT_READS_H
#define EBB_RUNTIME_REPLAY_KEPT_READS_H

#include "runtime/replay/access_set.h"

#include <memory>

namespace ebb::runtime {

uint64_t fingerprintOf(std::span<const Range> ranges);

class KeptReads {
public:
  KeptReads(const AccessSet &read, const ByteSet &written, std::vector<Range> constants);

  /// All that is read, copied or not.
  std::vector<Range> ranges() const;
  /// The parts of the copy that differ from memory, sorted and disjoint.
  std::vector<Range> changed() const;

  /// Both stop the program if memory has changed that must not. They write only where the two
  /// differ, since the memory may be read-only.
  void swapIn();
  void swapOut();

private:
  template <class Function> void forEachDifference(Function visit) const;
  void exchange();
  void checkConstants() const;

  std::vector<Range> places, constantPlaces;
  std::unique_ptr<char[]> copy;
  uint64_t fingerprint, constantFingerprint;
};

} // namespace ebb::runtime

#endif
