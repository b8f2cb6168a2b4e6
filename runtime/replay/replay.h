// What makes the replay of a checkpointed step repeat its first run: the replay log of whatever
// could differ, and the record of the memory that is used. All of f may be one such step (see
// rerun.h). In a request that replays nothing, all of this does nothing and costs little.
#ifndef EBB_RUNTIME_REPLAY_REPLAY_H
#define EBB_RUNTIME_REPLAY_REPLAY_H

#include "runtime/tape/sweep.h"

namespace ebb::runtime {

/// The parts of the functions below that only requests with replays get to.
namespace tracked {
/// How many requests of the process track their memory (see state.h).
extern constinit std::atomic<int> requests;
bool replaying();
void logOrReplay(void *data, size_t bytes);
void willWrite(const void *memory, size_t bytes);
void willRead(const void *memory, size_t bytes);
} // namespace tracked

inline bool anyMemoryIsTracked() { return tracked::requests.load(std::memory_order_relaxed) != 0; }

/// Whether this step has run before, so that its output must not be repeated.
inline bool replaying() { return context().replayLog && tracked::replaying(); }

/// In a step's first run, remembers these bytes. In a replay, overwrites them with what the same
/// call remembered. A thread must make the same calls in both.
inline void logOrReplay(void *data, size_t bytes) {
  if (context().replayLog)
    tracked::logOrReplay(data, bytes);
}

/// Returns a scalar, or in a replay the one that the first run had here.
template <class T> T loggedValue(T value) {
  logOrReplay(&value, sizeof value);
  return value;
}

/// What a question returned in the first run. A replay does not ask it.
template <class Call> auto logged(Call call) {
  decltype(call()) result{};
  if (!replaying())
    result = call();
  logOrReplay(&result, sizeof result);
  return result;
}

/// Makes a replay on this thread start in the floating-point modes that the first run started in.
void logFloatModes();

/// A replay log for another thread or task, to put in its Context. The same call in a replay gives
/// the same replay log, rewound. It lasts to the end of the step. Null outside a step.
ReplayLog *forkReplayLog();

/// Must come before the runtime or foreign code writes the program's memory, outside steps too.
/// What is written becomes part of the snapshots, so apart from stack frames it must be memory that
/// outlasts the request or that comes from heap.h. The same holds for all that user code writes.
inline void willWrite(const void *memory, size_t bytes) {
  if (anyMemoryIsTracked())
    tracked::willWrite(memory, bytes);
}

/// Must come before they read it, in a call that replays repeat. A recording keeps those bytes, and
/// swaps them in for its replays. So they must not be the runtime's own.
inline void willRead(const void *memory, size_t bytes) {
  if (anyMemoryIsTracked())
    tracked::willRead(memory, bytes);
}

} // namespace ebb::runtime

// The same for generated code and stand-ins. The checkpoint handler has their rules.
extern "C" {
int __ebb_replaying();
void __ebb_will_write(const void *memory, size_t bytes);
void __ebb_will_read(const void *memory, size_t bytes);
}

#endif
