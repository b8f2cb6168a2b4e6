// A process that is no PIE has memory at both ends of its address space, so any offset would push
// some of its mirror out. There, the sum of an address and an offset wraps around. Of generated
// code, only what is compiled for no PIE pays for that.
#ifndef EBB_RUNTIME_SUPPORT_WRAPPING_H
#define EBB_RUNTIME_SUPPORT_WRAPPING_H

#include <cstdint>

namespace ebb::runtime {

inline constexpr intptr_t AddressSpan = intptr_t{1} << 47;

} // namespace ebb::runtime

/// Notes that the program has generated code whose sums do not wrap. Runs as a constructor.
extern "C" void __ebb_forbid_wrapping();

#endif
