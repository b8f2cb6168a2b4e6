#include "libraries/runtime/effects.h"

#include "libraries/runtime/standard.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

using namespace ebb::runtime;

int __ebb_first_run() { return !replaying(); }

void __ebb_log_errno() { logErrno(); }

uint64_t __ebb_logged_bits(uint64_t bits) { return loggedValue(bits); }

void *__ebb_logged_pointer(void *pointer) { return loggedValue(pointer); }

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

/// A one-time initialisation is harmless while one thread runs. Among several it orders their work,
/// and the reverse sweep would not know that order.
void __ebb_require_one_thread(const char *function) noexcept {
  if (context().concurrent)
    fail("%s is called in a parallel region, and ebb cannot reverse the order that it gives the "
         "threads. Use `#pragma omp critical` or an omp_lock_t.",
         function);
}

/// For models that AddressSanitizer has instrumented. See libraries/pass/Sanitizers.cpp.
uint16_t __ebb_read_shadow(uintptr_t address) noexcept {
  const auto *shadow = reinterpret_cast<const uint8_t *>(address);
  return shadow[0] | shadow[1] << 8;
}
