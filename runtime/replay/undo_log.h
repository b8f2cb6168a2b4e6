// The memory that one execution of a fixed point's loop writes, with the values and tangents that
// it had before. Unlike the State of a request it ends with its loop and costs in proportion to it,
// so each cell of a mesh, on each thread, can have one.
//
// The log in a thread's Context hears of that thread's writes first, and passes on those that are
// new to it.
#ifndef EBB_RUNTIME_REPLAY_UNDO_LOG_H
#define EBB_RUNTIME_REPLAY_UNDO_LOG_H

#include "runtime/replay/byte_set.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {

class Rehearsal;

class UndoLog {
public:
  /// The first bytes of the log, plane after plane. As it stands, memory before the loop.
  struct Snapshot {
    size_t bytes = 0;
    std::vector<char> values;
  };

  UndoLog();
  UndoLog(const UndoLog &) = delete;
  ~UndoLog();

  /// The bytes whose writes need not be announced.
  const ByteSet *knownWrites() const { return heard.get(); }
  void willWrite(Range range);

  size_t size() const { return bytes; }
  /// The bytes that were in the log when it had this size, sorted and disjoint.
  std::vector<Range> ranges(size_t size = SIZE_MAX) const;
  /// Returns the bytes that have been written since the last call, sorted and disjoint.
  std::vector<Range> takeWrites();

  void save(Snapshot &snapshot) const;
  void restore(const Snapshot &snapshot) const;
  /// Leaves the tangents as they are.
  void restoreValues(const Snapshot &snapshot) const { restore(snapshot, 0); }

  /// That of the fixed point around this one.
  UndoLog *const outer = context().undoLog;
  /// Whether the loop has synchronised with another thread.
  std::atomic<bool> synchronized = false;
  /// Whether a test of convergence has skipped an update, and whether they are overruled.
  std::atomic<bool> skipped = false;
  bool overrulesSkips = false;
  /// Null until the loop's first run has ended.
  Rehearsal *rehearsal = nullptr;

private:
  struct FirstValues {
    Plane plane;
    std::vector<char> values = {};
  };

  void hear(Range range);
  void keepFirstValues(Range range);
  void restore(const Snapshot &snapshot, size_t plane) const;

  std::mutex mutex;
  std::unique_ptr<ByteSet> members, heard;
  /// The members, in the order of their first writes.
  std::vector<Range> written;
  size_t bytes = 0;
  /// What `heard` holds: members, and pages of transient stacks.
  std::vector<Range> recent, stackPages;
  /// The program's memory comes first.
  std::vector<FirstValues> planes = {{Plane{}}};
};

/// Tells of a write, to a log or else to the request.
void announceWrite(UndoLog *log, Range range);

} // namespace ebb::runtime

#endif
