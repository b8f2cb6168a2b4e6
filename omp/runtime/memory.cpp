#include "omp/runtime/memory.h"

#include "runtime/replay/replay.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cstdint>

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

// The `allocate` clause and directive. On the host, every allocator serves the same memory.
extern "C" {

void *__ebb_kmpc_alloc(int32_t, size_t bytes, void *) { return allocateBlock(bytes); }

void *__ebb_kmpc_aligned_alloc(int32_t, size_t alignment, size_t bytes, void *) {
  return allocateBlock(bytes, std::max(alignment, BlockAlignment));
}

void __ebb_kmpc_free(int32_t, void *block, void *) { deallocate(block); }
}

} // namespace ebb::runtime::omp
