// OpenMP's settings that belong to a task. A task starts with those that its parent had when it
// made it, and its changes end with it. libomp sees none of ebb's tasks, so it has one set for each
// thread, and the scheduler swaps that. A program that changes no setting pays nothing.
#ifndef EBB_RUNTIME_OMP_TASK_SETTINGS_H
#define EBB_RUNTIME_OMP_TASK_SETTINGS_H

namespace ebb::runtime::omp {

struct TaskSettings {
  int threads, dynamic, activeLevels, schedule, chunk;

  /// Those that libomp has for this thread.
  static TaskSettings current();
  void install() const;
};

} // namespace ebb::runtime::omp

#endif
