#include "runtime/replay/replay.h"

#include "runtime/replay/replay_log.h"
#include "runtime/replay/state.h"
#include "runtime/replay/undo_log.h"
#include "runtime/tape/sweep.h"

namespace ebb::runtime {

constinit std::atomic<int> tracked::requests;

bool tracked::replaying() { return context().replayLog->replaying(); }

void tracked::logOrReplay(void *data, size_t bytes) { context().replayLog->exchange(data, bytes); }

void logFloatModes() {
  FloatModes modes = FloatModes::current();
  logOrReplay(&modes, sizeof modes);
  if (replaying())
    modes.apply();
}

ReplayLog *forkReplayLog() { return context().replayLog ? &context().replayLog->fork() : nullptr; }

void tracked::willWrite(const void *memory, size_t bytes) {
  if (bytes)
    announceWrite(context().undoLog, rangeOf(memory, bytes));
}

void tracked::willRead(const void *memory, size_t bytes) {
  if (State *state = State::find(); state && bytes)
    state->willRead(rangeOf(memory, bytes));
}

} // namespace ebb::runtime

int __ebb_replaying() { return ebb::runtime::replaying(); }
void __ebb_will_write(const void *memory, size_t bytes) { ebb::runtime::willWrite(memory, bytes); }
void __ebb_will_read(const void *memory, size_t bytes) { ebb::runtime::willRead(memory, bytes); }
