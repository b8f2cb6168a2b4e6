// The reverse sweep of a team is its forward sweep played backwards. Each thread has one timeline,
// which includes the tasks that it ran. Whatever ordered two timelines is recorded as an edge: one
// thread *marks* an event, and others *follow* it. In reverse, the marking thread waits at the
// event until all its followers have come back to where they followed it.
//
// Every edge agrees with the order in which things really happened, so the reverse sweep cannot
// deadlock, and a needless edge costs only time. Edges stay within one outermost region. They are
// left as they were found, so they can be reversed again.
#ifndef EBB_OMP_RUNTIME_EVENTS_H
#define EBB_OMP_RUNTIME_EVENTS_H

#include <atomic>

namespace ebb::runtime::omp {

class Event;

/// This point of this thread's timeline. Null unless threads are taping side by side.
Event *mark();

/// Records that all before the event happened before what this thread does next. The caller has
/// already made sure of it. Null is ignored.
void follow(Event *event);

/// The same, even if this thread marked the event: it did so for another team, and that share may
/// be reversed by another thread.
void followAcrossShares(Event *event);

/// Counts unfinished work, and collects the events at which its pieces ended.
class Latch {
public:
  void add() { ++pending; }
  /// Returns whether that was the last piece.
  bool finish(Event *end);
  bool isOpen() const { return pending == 0; }
  /// Follows the pieces that have ended since the last call.
  void followAll();

private:
  struct Link;
  std::atomic<int> pending = 0;
  std::atomic<Link *> ended = nullptr;
};

/// The edges from every thread of a team to every other, in constant space.
class ReverseBarrier {
public:
  explicit ReverseBarrier(unsigned size) : size(size) {}
  /// Each thread of the team calls this on leaving a barrier, while taping.
  void record();

private:
  void pass();

  unsigned size;
  std::atomic<unsigned> arrived = 0, generation = 0;
};

} // namespace ebb::runtime::omp

#endif
