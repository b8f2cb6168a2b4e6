// A fixed point that ends after very few iterations is *rehearsed*: ebb runs further iterations of
// its own, in which the loop's tests are overruled. Each is a replay with the log of a real
// iteration, so it has no output.
//
// That log also gives each new block its address, which leaves two gaps. The real iteration
// may have left halfway, and then the blocks beyond the log's end are spare ones. And the
// block that the previous iteration got may still be in use. The new one then takes the place of
// one that has been freed, as it would have if the loop had gone on.
#ifndef EBB_RUNTIME_REPLAY_REHEARSAL_H
#define EBB_RUNTIME_REPLAY_REHEARSAL_H

#include <cstddef>
#include <cstdint>
#include <set>
#include <vector>

namespace ebb::runtime {

class ReplayLog;

/// Follows the heap through the replays of one loop.
class Rehearsal {
public:
  /// The blocks that the replays have allocated and freed, up to some point.
  struct Blocks {
    std::set<void *> inUse, vacant;
  };

  Rehearsal() = default;
  Rehearsal(const Rehearsal &) = delete;
  ~Rehearsal();

  /// Whether the step under way, of this loop or of one around it, is one of ebb's own.
  static bool underWay();

  /// A new block if the replay log has none left to give, and otherwise null.
  static void *improvise(size_t bytes, size_t alignment);
  /// Returns where a block goes that the replay log puts at `block`.
  static void *place(void *block, size_t bytes, size_t alignment);
  static void vacate(void *block);

  /// Bracket a step that must not leave the loop.
  void beginForced(const ReplayLog &replayLog) { forcedReplayLog = &replayLog, improvised = 0; }
  void endForced() { forcedReplayLog = nullptr; }
  bool forced() const { return forcedReplayLog != nullptr; }

  /// Whether a pointer is into a block that has been freed, or just past one.
  bool dangles(intptr_t pointer) const;

  /// Unless there may be forced steps, the heap is not followed.
  bool expected = false;
  Blocks blocks;

private:
  static Rehearsal *innermost();
  void *takeSpare(size_t bytes, size_t alignment);
  void *findSubstitute(size_t bytes, size_t alignment) const;

  const ReplayLog *forcedReplayLog = nullptr;
  /// The blocks that forced steps ask for, and in order those beyond the replay log's end.
  std::set<void *> requested;
  std::vector<void *> beyondReplayLog;
  size_t improvised = 0;
  std::vector<void *> spares;
};

[[noreturn]] void failAsTooShort(const char *why);

} // namespace ebb::runtime

#endif
