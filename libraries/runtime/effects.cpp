#include "libraries/runtime/effects.h"

#include "libraries/runtime/standard.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/support/error.h"

#include <csetjmp>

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

/// The clone goes on as if setjmp had returned zero. Code without source may still jump here.
void __ebb_set_jump_trap(void *buffer) noexcept {
  willWrite(buffer, sizeof(jmp_buf));
  noteOverwritten(buffer, sizeof(jmp_buf));
  if (_setjmp(*static_cast<jmp_buf *>(buffer)))
    fail("a library has called longjmp within the differentiated function, and ebb cannot follow a "
         "jump out of a function. Remove the cause of the library's error.");
}

/// For models that AddressSanitizer has instrumented. See libraries/pass/Sanitizers.cpp.
uint16_t __ebb_read_shadow(uintptr_t address) noexcept {
  const auto *shadow = reinterpret_cast<const uint8_t *>(address);
  return shadow[0] | shadow[1] << 8;
}
