// How a loop adds to adjoints that other threads may share. If it knows its access range, it takes
// the first of these that it can get (runtime/threads/range_locks.h):
//
//  1. a range lock, if that is to be had at once, under which it updates the mirror in place;
//  2. a private buffer, within a budget, which it then adds to the mirror under page locks;
//  3. a range lock for which it has to wait.
//
// A stencil that works in place always takes the third. Other updates go through update_cache.cpp.
// Nothing here is atomic, so all loops can vectorise.
#ifndef EBB_RUNTIME_SHADOW_SHARED_UPDATES_H
#define EBB_RUNTIME_SHADOW_SHARED_UPDATES_H

#include <cstdint>

namespace ebb::runtime {

/// The most memory that one thread takes for private buffers.
inline constexpr intptr_t BufferBudget = 128 << 20;

} // namespace ebb::runtime

#endif
