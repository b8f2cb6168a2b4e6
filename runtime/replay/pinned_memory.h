// A recording's lien on the memory that its replays run in. They put back whatever they find
// there, so the contents may change at will. But the addresses must not pass to the allocator or to
// the runtime, which work during a replay:
//
//  - A block that is freed stays allocated until no lien covers it (checkpoint/pass/Frees.cpp).
//  - The stack frames of the recording's caller may have ended. Replays run below them.
//  - Memory that is unmapped is a breach, and the next replay stops the program.
//
// Two threads may replay at once, unless one writes where the other has a lien.
#ifndef EBB_RUNTIME_CHECKPOINT_LIEN_H
#define EBB_RUNTIME_CHECKPOINT_LIEN_H

#include "runtime/heap.h"
#include "runtime/mappings.h"

#include <optional>
#include <thread>

namespace ebb::runtime {

class Lien {
public:
  /// The ranges are sorted and disjoint. The calling thread is the one that recorded.
  explicit Lien(std::vector<Range> ranges);
  Lien(const Lien &) = delete;
  ~Lien();

  /// Stops the program unless this thread can replay.
  void check() const;
  /// Bracket the replays, which write to some of the ranges.
  void borrow(std::vector<Range> toWrite);
  void putBack();
  [[noreturn]] static void failAsShared();

  static bool anyCovers(void *block);
  /// Frees a block later, if a lien covers it now. Returns whether one does.
  static bool deferFree(void *block, Allocator allocator);
  static void noteUnmapped(Range range);

private:
  bool covers(Range range) const;
  static Lien *covering(void *block);

  std::vector<Range> ranges;
  /// What its replays write, while they are under way.
  std::optional<std::vector<Range>> borrowed;
  std::thread::id recorder = std::this_thread::get_id();
  bool breached = false;
  std::vector<std::pair<void *, Allocator>> freed;
};

} // namespace ebb::runtime

#endif
