// A recording pins the memory that its replays run in. They put back whatever they find
// there, so the contents may change at will. But the addresses must not pass to the allocator or to
// the runtime, which work during a replay:
//
//  - A block that is freed stays allocated for as long as it is pinned (checkpoint/pass/Frees.cpp).
//  - The stack frames of the recording's caller may have ended. Replays run below them.
//  - Memory that is unmapped is a breach, and the next replay stops the program.
//
// Two threads may replay at once, unless one writes to memory that the other has pinned.
#ifndef EBB_RUNTIME_REPLAY_PINNED_MEMORY_H
#define EBB_RUNTIME_REPLAY_PINNED_MEMORY_H

#include "runtime/replay/heap.h"
#include "runtime/support/mappings.h"

#include <optional>
#include <thread>

namespace ebb::runtime {

class PinnedMemory {
public:
  /// The ranges are sorted and disjoint. The calling thread is the one that recorded.
  explicit PinnedMemory(std::vector<Range> ranges);
  PinnedMemory(const PinnedMemory &) = delete;
  ~PinnedMemory();

  /// Stops the program unless this thread can replay.
  void check() const;
  /// Bracket the replays, which write to some of the ranges.
  void borrow(std::vector<Range> toWrite);
  void putBack();
  [[noreturn]] static void failAsShared();

  static bool anyCovers(void *block);
  /// Frees a block later, if it is pinned now. Returns whether it is.
  static bool deferFree(void *block, Allocator allocator);
  static void noteUnmapped(Range range);

private:
  bool covers(Range range) const;
  static PinnedMemory *covering(void *block);

  std::vector<Range> ranges;
  /// What its replays write, while they are under way.
  std::optional<std::vector<Range>> borrowed;
  std::thread::id recorder = std::this_thread::get_id();
  bool breached = false;
  std::vector<std::pair<void *, Allocator>> freed;
};

} // namespace ebb::runtime

#endif
