// For models that AddressSanitizer has instrumented. See libraries/pass/Sanitizers.cpp.
#include "libraries/runtime/standard.h"

uint16_t __ebb_read_shadow(uintptr_t address) noexcept {
  const auto *shadow = reinterpret_cast<const uint8_t *>(address);
  return shadow[0] | shadow[1] << 8;
}
