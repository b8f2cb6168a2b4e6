// The layout of a thread's update cache, for generated code and the runtime. See
// runtime/shadow/update_cache.cpp for its purpose.
#ifndef EBB_RUNTIME_ABI_UPDATE_CACHE_H
#define EBB_RUNTIME_ABI_UPDATE_CACHE_H

#include <cstddef>
#include <cstdint>

namespace ebb::abi {

/// The thread-local variable `__ebb_updates`. A line holds what the thread has yet to add to an
/// aligned piece of the mirror, and its tag is that piece's address.
struct UpdateCache {
  static constexpr uint64_t LineBytes = 128, SlotBits = 10, Multiplier = 0x9e3779b97f4a7c15;
  static constexpr uint64_t slotOf(uint64_t tag) { return tag * Multiplier >> (64 - SlotBits); }

  /// By slot. Neither may be read while no line is in use.
  uint64_t *tags;
  char *lines;
  size_t used;
};

} // namespace ebb::abi

#endif
