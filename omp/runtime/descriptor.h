// The memory of an explicit task, which the compiler's code fills and reads: this header, then the
// task's private variables, then its pointers to shared ones. It holds reals, so it comes from the
// program's heap, where no address lives twice within a region.
#ifndef EBB_RUNTIME_OMP_DESCRIPTOR_H
#define EBB_RUNTIME_OMP_DESCRIPTOR_H

#include <cstddef>
#include <cstdint>

namespace ebb::runtime::omp {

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
