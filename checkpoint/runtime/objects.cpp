// The stack objects of the functions that are live at a marked loop. A replay runs long after those
// functions have returned, and must find their objects where the first run did, so these go on the
// heap. Each is preceded by a link to the function's previous one.
#include "checkpoint/runtime/abi.h"
#include "runtime/replay/heap.h"
#include "runtime/replay/replay.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cstring>

using namespace ebb::runtime;

namespace {

struct Link {
  void *previous;
  void *block;
};

Link *linkOf(void *object) { return static_cast<Link *>(object) - 1; }

} // namespace

void *__ebb_push_object(void *newest, size_t bytes, size_t alignment) {
  size_t offset = std::max(alignment, sizeof(Link));
  void *block = allocate(offset + bytes, {.alignment = offset > sizeof(Link) ? offset : 0});
  if (!block)
    fail("out of memory for a local variable of %zu bytes. Raise `ulimit -v`.", bytes);
  void *object = static_cast<char *>(block) + offset;
  // Pointers from the block's last life would pass for a fixed point's buffers (cycle.cpp).
  constexpr size_t LargestHandle = 256;
  size_t cleared = bytes <= LargestHandle ? bytes : 0;
  willWrite(linkOf(object), sizeof(Link) + cleared);
  std::memset(object, 0, cleared);
  *linkOf(object) = {newest, block};
  return object;
}

void __ebb_pop_objects(void *newest, void *kept) {
  while (newest != kept) {
    Link link = *linkOf(newest);
    deallocate(link.block);
    newest = link.previous;
  }
}
