#include "omp/runtime/descriptor.h"

#include "omp/runtime/memory.h"
#include "runtime/requests/callback.h"

namespace ebb::runtime::omp {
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

} // namespace ebb::runtime::omp
