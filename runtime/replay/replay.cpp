#include "runtime/journal.h"

#include "checkpoint/runtime/state.h"
#include "checkpoint/runtime/step_journal.h"
#include "checkpoint/runtime/undo_log.h"
#include "runtime/sweep.h"

namespace ebb::runtime {

constinit std::atomic<int> tracked::requests;

bool tracked::replaying() { return context().journal->replaying(); }

void tracked::journal(void *data, size_t bytes) { context().journal->exchange(data, bytes); }

Journal *forkJournal() { return context().journal ? &context().journal->fork() : nullptr; }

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
void __ebb_journal(void *data, size_t bytes) { ebb::runtime::journal(data, bytes); }
void __ebb_will_write(const void *memory, size_t bytes) { ebb::runtime::willWrite(memory, bytes); }
void __ebb_will_read(const void *memory, size_t bytes) { ebb::runtime::willRead(memory, bytes); }
