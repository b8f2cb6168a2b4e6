// Memory that OpenMP's constructs keep the program's variables in.
#ifndef EBB_RUNTIME_OMP_MEMORY_H
#define EBB_RUNTIME_OMP_MEMORY_H

#include "runtime/replay/heap.h"

namespace ebb::runtime::omp {

/// What libomp gives private variables, and so what programs may rely on.
inline constexpr size_t BlockAlignment = 64;

/// Like `allocate`, but stops the program if there is no memory.
void *allocateBlock(size_t bytes, size_t alignment = BlockAlignment);

} // namespace ebb::runtime::omp

#endif
