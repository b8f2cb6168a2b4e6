// One variable of a `task_reduction` clause. Each thread that runs a task of the group gets a copy.
// The thread that ends the group combines them, in the order of the threads' numbers.
#ifndef EBB_OMP_RUNTIME_TASK_REDUCTION_H
#define EBB_OMP_RUNTIME_TASK_REDUCTION_H

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ebb::runtime::omp {

class TaskReduction {
public:
  /// As the compiler lays it out.
  struct Item {
    void *shared, *original;
    size_t bytes;
    void (*initialize)(void *copy, void *original);
    void (*finalize)(void *copy);
    void (*combine)(void *shared, void *copy);
    int32_t flags;
  };

  TaskReduction(const Item &item, int threads) : item(item), copies(threads) {}

  /// Whether the address is the variable's, or that of a copy.
  bool covers(const void *address) const;
  void *getOrCreateCopy(int thread);
  void combine();

private:
  size_t copyBytes() const;

  Item item;
  std::vector<std::atomic<void *>> copies;
};

} // namespace ebb::runtime::omp

#endif
