// The bytes that one call of an inactive function writes.
//
// Stores in its source report themselves. For code without source there is only a comparison
// (inactive_watch.h).
//
// Snapshots may only cover memory that no library will free behind ebb's back. Such bytes are
// *lasting*: variables, what the snapshots cover already, and new blocks with reals in them. So are
// the targets of other stores, unless they may be the characters of a string, or an unknown library
// may have handed them out.
#ifndef EBB_LIBRARIES_RUNTIME_INACTIVE_WRITES_H
#define EBB_LIBRARIES_RUNTIME_INACTIVE_WRITES_H

#include "libraries/runtime/inactive.h"
#include "libraries/runtime/inactive_watch.h"

#include <map>
#include <unordered_map>

namespace ebb::runtime {

class State;
class UndoLog;

struct Written {
  Range range;
  bool lasting;
  /// A comparison found it, so it may be only that half of a double which has changed.
  bool compared;
  /// It may be none of the program's memory.
  bool doubtful = false;
};

class WriteLog {
public:
  /// `state` is null if nothing takes snapshots, and `undoLog` outside a fixed point. `shared`
  /// tells that other threads run meanwhile.
  WriteLog(State *state, UndoLog *undoLog, bool shared)
      : state(state), undoLog(undoLog), shared(shared) {}

  /// Comes before the store.
  void store(Range range, Stored what, bool inVariable);
  /// Comes after the write.
  void change(const Change &change);
  void noteUnknownCall() { metUnknownCall = true; }
  void allocated(Range block) { fresh[block.begin] = {block.end}; }
  /// Forgets what was written there.
  void discard(Range range);

  void merge(const WriteLog &other);
  /// In ascending order, but for the doubtful ones at the end.
  std::vector<Written> finish();

private:
  static constexpr size_t MostRuns = 16;
  static constexpr intptr_t LineBytes = 64;
  /// One bit for each byte.
  struct Line {
    uint64_t written = 0, lasting = 0, compared = 0;
  };
  struct Block {
    intptr_t end;
    bool holdsReals = false;
  };

  template <class Visit> static void forEachLine(Range range, Visit visit);
  void add(Written written);
  void mark(Written written);
  std::vector<Written> markedRuns() const;
  Block *freshBlockAt(intptr_t address);
  bool isInSnapshots(Range range) const;
  void announce(Range range) const;

  State *state;
  UndoLog *undoLog;
  bool shared, metUnknownCall = false;
  /// Most functions write a few arrays from end to end. What does not fit is marked in the lines.
  std::vector<Written> runs;
  std::unordered_map<intptr_t, Line> lines;
  std::map<intptr_t, Block> fresh;
  std::vector<Range> doubtful;
};

} // namespace ebb::runtime

#endif
