// The compiler's entry points for explicit tasks. libomp sees none of them.
#include "omp/runtime/team.h"
#include "runtime/requests/callback.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace ebb::runtime::omp {

struct Location;

namespace {

Worker &worker() { return Member::current().worker; }

/// The compiler may split a task's items between two lists.
std::vector<Dependence> concatenate(int32_t count, const Dependence *items, int32_t moreCount,
                                    const Dependence *more) {
  std::vector<Dependence> all(items, items + count);
  all.insert(all.end(), more, more + moreCount);
  return all;
}

enum class Partition : int32_t { Default, GrainSize, TaskCount };

/// As many as libomp makes, since a task's private variables carry over between its iterations.
uint64_t countLoopTasks(uint64_t iterations, Partition partition, uint64_t amount) {
  if (partition == Partition::Default)
    amount = uint64_t{10} * Member::current().team.size;
  else if (partition == Partition::GrainSize)
    amount = iterations / std::max<uint64_t>(amount, 1);
  return std::min(iterations, std::max<uint64_t>(amount, 1));
}

/// The field of a copy that corresponds to one of the original.
uint64_t &fieldOf(Descriptor *copy, const Descriptor *original, const uint64_t *field) {
  return reinterpret_cast<uint64_t *>(copy)[field - reinterpret_cast<const uint64_t *>(original)];
}

} // namespace

extern "C" {

Descriptor *__ebb_kmpc_omp_task_alloc(Location *, int32_t, int32_t flags, size_t bytes,
                                      size_t sharedBytes, Descriptor::Routine *routine) {
  return Descriptor::create(flags, bytes, sharedBytes, routine);
}

/// A deferred `target` region that runs on the host is a task like any other.
Descriptor *__ebb_kmpc_omp_target_task_alloc(Location *, int32_t, int32_t flags, size_t bytes,
                                             size_t sharedBytes, Descriptor::Routine *routine,
                                             int64_t) {
  return Descriptor::create(flags, bytes, sharedBytes, routine);
}

int32_t __ebb_kmpc_omp_task(Location *, int32_t, Descriptor *task) {
  worker().submit(task, {}, /*deferrable=*/true);
  return 0;
}

int32_t __ebb_kmpc_omp_task_with_deps(Location *, int32_t, Descriptor *task, int32_t count,
                                      const Dependence *items, int32_t moreCount,
                                      const Dependence *more) {
  worker().submit(task, concatenate(count, items, moreCount, more), /*deferrable=*/true);
  return 0;
}

void __ebb_kmpc_omp_task_begin_if0(Location *, int32_t, Descriptor *task) {
  worker().beginIncluded(task);
}

void __ebb_kmpc_omp_task_complete_if0(Location *, int32_t, Descriptor *) { worker().endIncluded(); }

int32_t __ebb_kmpc_omp_taskwait(Location *, int32_t) {
  worker().waitForChildren();
  return 0;
}

int32_t __ebb_kmpc_omp_taskyield(Location *, int32_t, int32_t) {
  worker().yield();
  return 0;
}

void __ebb_kmpc_omp_wait_deps(Location *, int32_t, int32_t count, const Dependence *items,
                              int32_t moreCount, const Dependence *more) {
  worker().waitForDependences(concatenate(count, items, moreCount, more));
}

/// Like libomp, this waits even if it is told `nowait`.
void __ebb_kmpc_omp_taskwait_deps_51(Location *, int32_t, int32_t count, const Dependence *items,
                                     int32_t moreCount, const Dependence *more, int32_t) {
  worker().waitForDependences(concatenate(count, items, moreCount, more));
}

void __ebb_kmpc_taskgroup(Location *, int32_t) { worker().beginGroup(); }
void __ebb_kmpc_end_taskgroup(Location *, int32_t) { worker().endGroup(); }

/// The bounds are fields of the pattern. The compiler has normalised the loop, so it counts up.
void __ebb_kmpc_taskloop(Location *, int32_t thread, Descriptor *pattern, int32_t deferrable,
                         const uint64_t *lower, const uint64_t *upper, int64_t stride,
                         int32_t withoutGroup, Partition partition, uint64_t amount,
                         void (*initialize)(Descriptor *, Descriptor *, int32_t isLast)) {
  if (!withoutGroup)
    worker().beginGroup();
  auto span = static_cast<int64_t>(*upper - *lower);
  uint64_t iterations = span < 0 ? 0 : span / stride + 1, next = *lower;
  uint64_t count = countLoopTasks(iterations, partition, amount);
  for (uint64_t i = 0; i < count; ++i) {
    Descriptor *task = pattern->clone();
    fieldOf(task, pattern, lower) = next;
    next += (iterations / count + (i < iterations % count)) * stride;
    fieldOf(task, pattern, upper) = next - stride;
    if (initialize)
      call(initialize, task, pattern, i + 1 == count);
    worker().submit(task, {}, deferrable);
  }
  pattern->destroy(thread);
  if (!withoutGroup)
    worker().endGroup();
}

TaskGroup *__ebb_kmpc_taskred_init(int32_t, int32_t count, const TaskReduction::Item *items) {
  TaskGroup *group = worker().currentTask()->group;
  for (const TaskReduction::Item &item : std::span(items, count))
    group->reductions.emplace_back(item, Member::current().team.size);
  return group;
}

/// Each thread's tasks reduce into that thread's private variable, as a group of their own.
TaskGroup *__ebb_kmpc_taskred_modifier_init(Location *, int32_t thread, int32_t, int32_t count,
                                            const TaskReduction::Item *items) {
  worker().beginGroup();
  return __ebb_kmpc_taskred_init(thread, count, items);
}

void __ebb_kmpc_task_reduction_modifier_fini(Location *, int32_t, int32_t) { worker().endGroup(); }

void *__ebb_kmpc_task_reduction_get_th_data(int32_t, TaskGroup *group, void *variable) {
  if (Member::current().team.size == 1)
    return variable;
  for (group = group ? group : worker().currentTask()->group; group; group = group->outer)
    for (TaskReduction &reduction : group->reductions)
      if (reduction.covers(variable))
        return reduction.getOrCreateCopy(Member::current().number);
  fail("an `in_reduction` clause names a variable that no enclosing task group reduces. Add a "
       "`task_reduction` clause inside the differentiated function.");
}

int __ebb_omp_in_final() { return worker().currentTask()->isFinal; }
int __ebb_omp_in_explicit_task() { return worker().currentTask()->depth > 0; }
}

} // namespace ebb::runtime::omp
