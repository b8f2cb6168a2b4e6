#include "omp/runtime/memory.h"

#include "runtime/replay/replay.h"
#include "runtime/requests/callback.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace ebb::runtime::omp {

void *allocateBlock(size_t bytes, size_t alignment) {
  void *block = allocate(std::max<size_t>(bytes, 1), {.alignment = alignment});
  if (!block)
    fail("out of memory for %zu bytes of OpenMP private variables. Make fewer tasks in one "
         "parallel region, or smaller private copies.",
         bytes);
  willWrite(block, bytes);
  return block;
}

namespace {

/// Stands just before a descriptor.
struct Prefix {
  void *block;
  int32_t flags;
  size_t bytes, sharedBytes;
};

const Prefix &prefixOf(const Descriptor *descriptor) {
  return reinterpret_cast<const Prefix *>(descriptor)[-1];
}

} // namespace

Descriptor *Descriptor::create(int32_t flags, size_t bytes, size_t sharedBytes, Routine *routine) {
  bytes = (bytes + sizeof(void *) - 1) & -sizeof(void *);
  // Aligning by hand is several times faster than asking the C library to.
  void *block = allocateBlock(sizeof(Prefix) + BlockAlignment + bytes + sharedBytes, 0);
  char *start = static_cast<char *>(block) + sizeof(Prefix);
  start += -reinterpret_cast<uintptr_t>(start) % BlockAlignment;
  new (start - sizeof(Prefix)) Prefix{block, flags, bytes, sharedBytes};
  return new (start) Descriptor{start + bytes, routine, 0, nullptr};
}

Descriptor *Descriptor::clone() const {
  const Prefix &prefix = prefixOf(this);
  Descriptor *copy = create(prefix.flags, prefix.bytes, prefix.sharedBytes, routine);
  void *ownShareds = copy->shareds;
  std::memcpy(copy, this, prefix.bytes + prefix.sharedBytes);
  noteMoved(copy, this, prefix.bytes + prefix.sharedBytes);
  copy->shareds = ownShareds;
  return copy;
}

void Descriptor::destroy(int32_t thread) {
  if (has(HasDestructors))
    call(destructors, thread, this);
  deallocate(prefixOf(this).block);
}

bool Descriptor::has(Flag flag) const { return prefixOf(this).flags & flag; }

// The `allocate` clause and directive. On the host, every allocator serves the same memory.
extern "C" {

void *__ebb_kmpc_alloc(int32_t, size_t bytes, void *) { return allocateBlock(bytes); }

void *__ebb_kmpc_aligned_alloc(int32_t, size_t alignment, size_t bytes, void *) {
  return allocateBlock(bytes, std::max(alignment, BlockAlignment));
}

void __ebb_kmpc_free(int32_t, void *block, void *) { deallocate(block); }
}

} // namespace ebb::runtime::omp
