#include "omp/runtime/task_reduction.h"

#include "omp/runtime/memory.h"
#include "runtime/requests/callback.h"

#include <algorithm>

namespace ebb::runtime::omp {

/// Clang 19 gives an array section of constant length the size of one element. Short ones work with
/// libomp because it rounds up like this.
size_t TaskReduction::copyBytes() const { return (item.bytes + 63) & -size_t{64}; }

bool TaskReduction::covers(const void *address) const {
  return address == item.shared || address == item.original ||
         std::ranges::any_of(copies, [&](const void *copy) { return copy == address; });
}

void *TaskReduction::getOrCreateCopy(int thread) {
  if (!copies[thread]) {
    copies[thread] = std::memset(allocateBlock(copyBytes()), 0, copyBytes());
    if (item.initialize)
      call(item.initialize, copies[thread], item.original ? item.original : item.shared);
  }
  return copies[thread];
}

void TaskReduction::combine() {
  for (void *copy : copies) {
    if (!copy)
      continue;
    call(item.combine, item.shared, copy);
    if (item.finalize)
      call(item.finalize, copy);
    deallocate(copy);
  }
}

} // namespace ebb::runtime::omp
