// The replay log of one run of one step, on one thread: a sequence of entries, each either some
// bytes or a nested replay log. Nested replay logs belong to other threads, or to the steps of an
// inner loop. A finished replay log is flattened into a *record*, a string that a replay reads in
// place.
#ifndef EBB_RUNTIME_REPLAY_REPLAY_LOG_H
#define EBB_RUNTIME_REPLAY_REPLAY_LOG_H

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::runtime {

class ReplayLog {
public:
  /// For a first run.
  ReplayLog() = default;
  /// For a replay. The record must outlive the replay log.
  explicit ReplayLog(std::string_view record) : replay(true), unread(record) {}

  bool replaying() const { return replay; }
  /// Whether a replay has read all.
  bool finished() const { return unread.empty(); }
  void exchange(void *data, size_t bytes);
  ReplayLog &fork();

  /// The record of a step of an inner loop, as an entry.
  void writeNested(std::string_view record);
  std::string_view readNested();

  /// Ends a first run.
  std::string flatten() const;
  /// Ends a replay, which must have read all.
  void checkFinished() const;

private:
  struct Fork {
    size_t position;
    std::unique_ptr<ReplayLog> replayLog;
  };

  bool replay = false;
  std::string written;
  std::string_view unread;
  std::vector<Fork> forks;
};

/// Stops the program, because a replay does not do what the first run did.
[[noreturn]] void failToReplay(const char *symptom);

} // namespace ebb::runtime

#endif
