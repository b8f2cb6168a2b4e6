// A fixed point that ends after very few iterations is *rehearsed*: ebb runs further iterations of
// its own, in which the loop's tests are overruled. Each is a replay with the journal of a real
// iteration, so it has no output.
//
// That journal also gives each new block its address, but the real iteration's block may still be
// in use. The new block then takes the place of one that has been freed, as it would have if the
// loop had gone on.
#ifndef EBB_RUNTIME_CHECKPOINT_REHEARSAL_H
#define EBB_RUNTIME_CHECKPOINT_REHEARSAL_H

#include <cstddef>
#include <cstdint>
#include <set>

namespace ebb::runtime {

/// Follows the replays of a loop from its start.
class Rehearsal {
public:
  /// Whether the step under way, of this loop or of one around it, is one of ebb's own.
  static bool underWay();
  /// Returns where a block goes that the journal puts at `block`.
  static void *place(void *block, size_t bytes, size_t alignment);
  static void vacate(void *block);

  /// Whether a pointer is into a block that has been freed, or just past one.
  bool dangles(intptr_t pointer) const;

  /// Whether the step under way must not leave the loop.
  bool forced = false;
  /// Whether there may be such steps.
  bool expected = false;

private:
  static Rehearsal *innermost();

  std::set<void *> inUse, vacant;
};

[[noreturn]] void failAsTooShort(const char *why);

} // namespace ebb::runtime

#endif
