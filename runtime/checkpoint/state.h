// The state of a request's marked loops is the memory that is written from the start of the first
// of them to the end of the forward sweep. It is found as the program runs, and is byte-exact.
//
// The state grows in *layers*. Each holds the bytes that were first written between two snapshots,
// and the values that they had before. So the first k layers are the state as it was at some time:
// a snapshot copies these, and restoring it gives the later layers their first values.
//
// Replays write nothing new, and are not tracked.
#ifndef EBB_RUNTIME_CHECKPOINT_STATE_H
#define EBB_RUNTIME_CHECKPOINT_STATE_H

#include "runtime/checkpoint/byte_set.h"
#include "runtime/request.h"

#include <optional>
#include <utility>

namespace ebb::runtime {

/// The bytes that are written while a State reports to it.
class WriteSet {
public:
  /// Sorted and disjoint.
  std::vector<Range> ranges() const;

private:
  friend class State;
  ByteSet bytes;
  std::vector<Range> unsorted;
};

class State : public Extension {
public:
  ~State() override;

  /// The current request's state, if it has reached a marked loop.
  static State *find();
  /// The same, for a marked loop that begins.
  static State &begin();

  /// Whether new writes still extend the state.
  bool growing() const { return tracking; }
  /// Writes to bytes in this set need not be announced. Null if none need be.
  const ByteSet *known() const {
    return watcher ? &watcher->bytes : tracking ? &*members : nullptr;
  }
  void willWrite(Range range);
  void willWritePieces(Range lowest, intptr_t stride, intptr_t count);
  /// Reports all writes to a set as well, even in replays, until it is replaced or null.
  WriteSet *reportTo(WriteSet *set) { return std::exchange(watcher, set); }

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
  size_t size() const { return sizeOf(layers.size()) + freshValues.size(); }
  void save(size_t count, char *copy) const;
  void restore(size_t count, const char *copy);

  void forwardDone() override;
  void reverseDone() override;

private:
  struct Layer {
    std::vector<Range> ranges;
    std::unique_ptr<char[]> firstValues;
    /// Where the layer ends in a copy.
    size_t end;
  };

  void keepFirstValues(Range range);
  void closeLayer();

  std::mutex mutex;
  std::optional<ByteSet> members;
  std::atomic<bool> begun = false;
  bool tracking = false;
  WriteSet *watcher = nullptr;
  /// The layer under way, in the order of the writes.
  std::vector<Range> freshRanges;
  std::vector<char> freshValues;
  std::vector<Layer> layers;
  size_t dirty = 0;
  /// The state at the end of the forward sweep, from the first restore to the end of the reverse.
  std::unique_ptr<char[]> finalValues;
};

} // namespace ebb::runtime

#endif
