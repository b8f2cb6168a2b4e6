// A task, implicit or explicit, as the scheduler sees it.
#ifndef EBB_OMP_RUNTIME_TASK_H
#define EBB_OMP_RUNTIME_TASK_H

#include "omp/runtime/dependences.h"
#include "omp/runtime/events.h"
#include "omp/runtime/memory.h"
#include "omp/runtime/task_reduction.h"

#include <mutex>
#include <optional>

namespace ebb::runtime::omp {

/// OpenMP's settings that belong to a task. A task starts with those that its parent had when it
/// made it, and its changes end with it. libomp sees none of ebb's tasks, so it has one set for
/// each thread, and the scheduler swaps that. A program that changes no setting pays nothing.
struct TaskSettings {
  int threads, dynamic, activeLevels, schedule, chunk;

  /// Those that libomp has for this thread.
  static TaskSettings current();
  void install() const;
};

struct TaskGroup {
  TaskGroup *outer;
  /// Its tasks, with their descendants.
  Latch tasks = {};
  std::vector<TaskReduction> reductions = {};
};

struct Task {
  /// The same in a replay. Zero for an implicit task.
  uint64_t id = 0;
  Descriptor *descriptor = nullptr;
  TaskPointer parent;
  unsigned depth = 0;
  /// The innermost group: at first and at last, the one that it belongs to.
  TaskGroup *group = nullptr;
  /// Its descendants run where they are made.
  bool isFinal = false;
  /// Its routine is still to be called. An untied task has many parts, each asking for the next.
  bool hasNextPart = false;

  /// Null while they are those that the team began with. Only teams that defer tasks note them.
  std::shared_ptr<const TaskSettings> settings;
  /// What its thread gets back when it ends.
  std::optional<TaskSettings> displaced;

  Event *created = nullptr;
  Latch predecessors, children;
  /// Between its children.
  Dependences dependences;

  /// Guards the three members below.
  std::mutex mutex;
  bool isFinished = false;
  Event *finished = nullptr;
  std::vector<TaskPointer> successors;

  bool descendsFrom(const Task &ancestor) const {
    const Task *task = this;
    while (task->depth > ancestor.depth)
      task = task->parent.get();
    return task == &ancestor;
  }
};

} // namespace ebb::runtime::omp

#endif
