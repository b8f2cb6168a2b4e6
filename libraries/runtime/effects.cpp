#include "libraries/runtime/effects.h"

#include "runtime/derivatives.h"

using namespace ebb::runtime;

int __ebb_first_run() { return !replaying(); }

void __ebb_journal_errno() { journalErrno(); }

uint64_t __ebb_journaled_bits(uint64_t bits) {
  journal(&bits, sizeof bits);
  return bits;
}

void *__ebb_journaled_pointer(void *pointer) {
  journal(&pointer, sizeof pointer);
  return pointer;
}

void __ebb_before_write(void *memory, size_t bytes) {
  if (memory)
    willWrite(memory, bytes);
}

void __ebb_after_write(void *memory, size_t bytes) {
  if (memory)
    noteOverwritten(memory, bytes);
}

void __ebb_after_input(void *memory, size_t bytes) {
  if (!memory)
    return;
  journal(memory, bytes);
  noteOverwritten(memory, bytes);
}
