// The heap, as differentiated code sees it. Blocks come from the C and C++ libraries, so a block
// may be made inside a request and freed outside, or the other way round.
//
// Derivatives are keyed by address, which gives three duties:
//  - A block's derivatives must not leak into the next life of its address.
//  - Two lives of an address must not overlap in the reverse sweep. So what a thread frees in a
//    parallel region is not handed to another thread.
//  - A replay gets the addresses of the first run. So once a request has something to replay, freed
//    blocks go to a pool that lasts as long as the request.
#ifndef EBB_RUNTIME_REPLAY_HEAP_H
#define EBB_RUNTIME_REPLAY_HEAP_H

#include <cstddef>

namespace ebb::runtime {

/// Which functions of the libraries a block comes from and goes back to.
struct Allocator {
  enum Family : unsigned char { Malloc, New, NewArray } family = Malloc;
  /// Zero for the family's default.
  size_t alignment = 0;
};

/// Whether malloc_usable_size knows the blocks of these functions. It does not if the program has
/// replaced them by ones that put a header first, or that have an arena.
bool hasUsableSizes(Allocator allocator);

/// Returns null if there is no memory. The block has no tangents.
void *allocate(size_t bytes, Allocator allocator = {});
void *allocateZeroed(size_t bytes);

/// When taping these record actions, so the caller's rule must have a reverse.
void deallocate(void *block, Allocator allocator = {});
void *reallocate(void *block, size_t bytes);

/// Keeps the adjoints of an address's next life out of the one that ends. Its tangents stay, since
/// a replay may need them. When taping this records an action.
void noteFreed(const void *memory, size_t bytes);

/// Makes deallocate clear the tangents of a block that goes back to the library. Code without
/// source may then allocate it, and fill it unseen.
void clearTangentsOnFree();

/// Frees a block in no sweep: now, or once no recording needs it (runtime/replay/pinned_memory.h).
void giveBack(void *block, Allocator allocator = {});

/// The outermost parallel region has ended, and its workers are idle: what they freed may be
/// reused.
void releaseDeferredFrees();

/// At a step's boundary: the new blocks that are still in use become part of the snapshots. Those
/// that die within a step never do.
void adoptLiveBlocks();

} // namespace ebb::runtime

/// Starts the program's own operator new, if that keeps its blocks in an arena or a list. The
/// runtime allocates with it too, so no snapshot may put that back.
extern "C" void __ebb_enter_arena();

// Each function of heap.def has a twin here, which its handler calls instead.
extern "C" {
#define EBB_HEAP_FUNCTION(symbol, name, frees, result, parameters) result __ebb_##name parameters;
#include "runtime/replay/heap.def"
}

#endif
