// The snapshots of one loop, by step. They are needed last first. So beyond a limit the earliest go
// to a file, in the background, and the latest come back while the steps after them are reversed.
#ifndef EBB_CHECKPOINT_RUNTIME_SNAPSHOTS_H
#define EBB_CHECKPOINT_RUNTIME_SNAPSHOTS_H

#include "checkpoint/runtime/buffer.h"
#include "checkpoint/runtime/schedule.h"
#include "checkpoint/runtime/scratch_file.h"
#include "runtime/replay/state.h"

#include <future>

namespace ebb::runtime {

class Snapshots {
public:
  explicit Snapshots(State &state) : state(state) {}

  /// An original is one of the first run.
  void store(Step step, bool original = false);
  void discard(Step step);
  void restore(Step step);

  /// From now on at most `limit` snapshots stay in memory, beside that of step 0.
  void spillTo(ScratchFile &file, size_t limit);

  size_t count() const { return byStep.size(); }
  size_t bytesInMemory() const { return residentBytes; }
  size_t sizeAt(Step step) const { return byStep.at(step).bytes; }
  bool isOriginal(Step step) const { return byStep.at(step).original; }

private:
  struct Snapshot {
    size_t layers, bytes;
    bool original;
    Buffer buffer;
    std::optional<ScratchFile::Extent> extent;
    /// The write or the read under way. It ends before the buffer goes.
    std::future<void> transfer;

    void await();
  };

  void giveBuffer(Step step, Snapshot &snapshot);
  void takeBuffer(Step step, Snapshot &snapshot);
  void startWriting(Snapshot &snapshot);
  void startReading(Step step, Snapshot &snapshot);

  State &state;
  ScratchFile *file = nullptr;
  size_t limit = SIZE_MAX, residentBytes = 0;
  std::map<Step, Snapshot> byStep;
  /// Those that have a buffer, but for step 0.
  std::map<Step, Snapshot *> resident;
};

} // namespace ebb::runtime

#endif
