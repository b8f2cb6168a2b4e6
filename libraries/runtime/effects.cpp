#include "libraries/runtime/effects.h"

#include "runtime/shadow/derivatives.h"

using namespace ebb::runtime;

int __ebb_first_run() { return !replaying(); }

void __ebb_log_errno() { logErrno(); }

uint64_t __ebb_logged_bits(uint64_t bits) {
  logOrReplay(&bits, sizeof bits);
  return bits;
}

void *__ebb_logged_pointer(void *pointer) {
  logOrReplay(&pointer, sizeof pointer);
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
  logOrReplay(memory, bytes);
  noteOverwritten(memory, bytes);
}
