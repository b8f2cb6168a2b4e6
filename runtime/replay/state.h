// The state of a request's marked loops is the memory that is written from the start of the first
// of them to the end of the forward sweep. If all of f may be replayed (rerun.h), that starts with
// f. The state is found as the program runs, and is byte-exact. In a second-order request it
// includes those bytes' tangents.
//
// The state grows in *layers*. Each holds the bytes that were first written between two snapshots,
// and the values that they had before. So the first k layers are the state as it was at some time:
// a snapshot copies these, and restoring it gives the later layers their first values.
//
// A fixed point has a log of its own (undo_log.h). It only *prepares* the state, which makes the
// heap fit for replays and tracks nothing.
//
// Replays write nothing new, and are not tracked. They run in the program's own memory, which is
// *borrowed* from the first restore after the forward sweep until it is put back.
#ifndef EBB_RUNTIME_REPLAY_STATE_H
#define EBB_RUNTIME_REPLAY_STATE_H

#include "runtime/replay/kept_reads.h"
#include "runtime/replay/pinned_memory.h"
#include "runtime/tape/request.h"

#include <optional>
#include <utility>

namespace ebb::runtime {

class State : public Extension {
public:
  ~State() override;

  /// The current request's state, if it has been prepared.
  static State *find();
  static State &prepare();
  /// Starts to track as well, for something that may be replayed later.
  static State &begin();

  /// Whether new writes still extend the state.
  bool growing() const { return tracking; }
  /// Accesses to bytes in these sets need not be announced. Null if none need be.
  const ByteSet *knownWrites() const { return tracking ? &*members : nullptr; }
  const ByteSet *knownReads() const;
  void willWrite(Range range);
  void willRead(Range range);

  /// Keeps a new block out of the state, until it turns out to outlive a step and is adopted.
  void exempt(Range block);
  void adopt(Range block);

  /// The number of layers that may differ from their first values. No other thread may be writing.
  size_t reach();
  /// A replay is about to write in so many layers.
  void extendReach(size_t count) { dirty = std::max(dirty, count); }
  /// The size of a copy of the first layers.
  size_t sizeOf(size_t count) const { return count ? layers[count - 1].end : 0; }
  /// The size of the whole state, without closing a layer.
  size_t size() const;
  /// The program's bytes that may differ from their first values.
  std::vector<Range> reachedRanges();
  void save(size_t count, char *copy) const;
  void restore(size_t count, const char *copy);
  /// Restores all first values, for a replay that writes in all layers.
  void rewind();
  /// Ends the borrowing, if there is one.
  void putBack();

  void forwardDone() override;
  void reverseDone() override { putBack(); }
  void abandoned() override { putBack(); }

private:
  struct Layer {
    std::vector<Range> ranges;
    std::unique_ptr<char[]> firstValues;
    /// Where the layer ends in a copy.
    size_t end;
    /// How many of the ranges are the program's. They come before those of the tangents.
    size_t primalRanges = 0;
  };

  /// What the layer under way holds of the program's memory, or of a plane of its tangents, in the
  /// order of the writes.
  struct Draft {
    Plane plane;
    std::vector<Range> ranges = {};
    std::vector<char> values = {};
  };

  void keepFirstValues(Range range);
  void closeLayer();
  void borrow();

  std::mutex mutex;
  std::optional<ByteSet> members;
  std::atomic<bool> prepared = false;
  bool begun = false, tracking = false;
  std::vector<Draft> drafts;
  std::vector<Layer> layers;
  size_t dirty = 0;
  /// What the program had in the state's bytes, while they are borrowed.
  std::unique_ptr<char[]> lentValues;

  // Only in a recording: the first during the forward sweep, and the others after it.
  std::optional<AccessSet> read;
  std::optional<KeptReads> kept;
  std::optional<PinnedMemory> pinned;
};

} // namespace ebb::runtime

#endif
