// Memory that OpenMP's constructs keep the program's variables in.
#ifndef EBB_OMP_RUNTIME_MEMORY_H
#define EBB_OMP_RUNTIME_MEMORY_H

#include "runtime/replay/heap.h"

#include <cstdint>

namespace ebb::runtime::omp {

/// What libomp gives private variables, and so what programs may rely on.
inline constexpr size_t BlockAlignment = 64;

/// Like `allocate`, but stops the program if there is no memory.
void *allocateBlock(size_t bytes, size_t alignment = BlockAlignment);

/// The memory of an explicit task, which the compiler's code fills and reads: this header, then the
/// task's private variables, then its pointers to shared ones. It holds reals, so it comes from the
/// program's heap, where no address lives twice within a region.
struct Descriptor {
  enum Flag : int32_t { Final = 2, HasDestructors = 8 };
  /// Clang's return an int that means nothing.
  using Routine = void(int32_t thread, Descriptor *);

  void *shareds;
  Routine *routine;
  int32_t part;
  Routine *destructors;

  static Descriptor *create(int32_t flags, size_t bytes, size_t sharedBytes, Routine *routine);
  /// A copy, derivatives included.
  Descriptor *clone() const;
  /// Runs the destructors of the private variables, and frees the memory.
  void destroy(int32_t thread);

  bool has(Flag flag) const;
};

} // namespace ebb::runtime::omp

#endif
