// The large arrays that a request declares with ebb_const. A table with a row for each step would
// gather a row of adjoints for each step, so marked loops give those pages back. That would lose
// derivatives if the promise were broken. So it is not trusted: the forward sweep watches the
// tables, and one that is written at all keeps its adjoints.
#ifndef EBB_RUNTIME_REPLAY_TABLES_H
#define EBB_RUNTIME_REPLAY_TABLES_H

#include "runtime/replay/byte_set.h"
#include "runtime/tape/request.h"

#include <optional>

namespace ebb::runtime {

class Tables : public Extension {
public:
  ~Tables() override { forwardDone(); }

  /// Comes before the forward sweep. Small arrays are ignored.
  static void watch(Request &request, Range constant);
  /// Those of the current request, if it is watching any.
  static Tables *watching() { return watchers.load(std::memory_order_relaxed) ? find() : nullptr; }

  /// The bytes whose writes need not be announced.
  const ByteSet *knownWrites() const { return &*heard; }
  void willWrite(Range range);
  void releaseAdjoints() const;

  void forwardDone() final;

private:
  static Tables *find();

  static inline constinit std::atomic<int> watchers;
  std::mutex mutex;
  std::vector<Range> unwritten;
  std::optional<ByteSet> heard;
};

} // namespace ebb::runtime

#endif
