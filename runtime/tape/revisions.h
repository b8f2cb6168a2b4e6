// Copies on the tape that are brought up to date in place.
//
// Often little of an array changes between two loops that read it: only its halo, or the cells that
// a front has reached, or those that are not land. Its copy is then *revised*, and the tape keeps
// just the changed lines, as the exclusive or of the old and the new. Those lead from one revision
// to the next in either direction, so the tape can still be read again and again.
//
// A loop tapes the revision that it has seen, and its reverse restores that. Two loops whose copies
// are of one history must therefore not be reversed at the same time.
#ifndef EBB_RUNTIME_TAPE_REVISIONS_H
#define EBB_RUNTIME_TAPE_REVISIONS_H

#include "runtime/support/mappings.h"

#include <optional>
#include <vector>

namespace ebb::runtime {

class Revision;

/// The revisions of all copies that one thread has on one tape.
class History {
public:
  /// Starts one on the current tape. It has none until then.
  void start();
  void forget() { newest = nullptr; }
  Revision *latest() const { return newest; }

  /// Makes the copy at this distance equal to a range again, unless too much has changed. Returns
  /// the bytes that this has taken on the tape. One part is known not to have changed.
  std::optional<size_t> revise(Range range, Range unchanged, intptr_t distance);

private:
  Revision *newest = nullptr;
  std::vector<uint64_t> changes;
};

} // namespace ebb::runtime

#endif
