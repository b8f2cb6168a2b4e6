// Runs a team's tasks, by work stealing. A task runs to its end on one thread, inside the call at
// which that thread had to wait, so it is part of the thread's timeline (events.h). It follows its
// creation and its predecessors, and whoever waits for it follows its end.
//
// A waiting task lets only its descendants run on top of it, as OpenMP asks of tied tasks. The
// replay log notes each task that a thread takes, and a replay takes the same.
#ifndef EBB_OMP_RUNTIME_SCHEDULER_H
#define EBB_OMP_RUNTIME_SCHEDULER_H

#include "omp/runtime/task.h"

#include <deque>

namespace ebb::runtime::omp {

/// What the workers of a team share. They all wait at its address.
class Scheduler {
public:
  Scheduler(int size, bool defers) : size(size), queues(defers ? size : 0), awaited(size) {}

  bool defers() const { return !queues.empty(); }

private:
  friend class Worker;

  struct alignas(64) Queue {
    std::mutex mutex;
    std::deque<TaskPointer> ready;
    std::atomic<size_t> length = 0;
  };

  /// A thread has reached the barrier, or a task has finished.
  void countDown();

  const int size;
  std::vector<Queue> queues;
  /// The threads and tasks that the current barrier is waiting for.
  alignas(64) std::atomic<int64_t> awaited;
  alignas(64) std::atomic<uint64_t> barriersPassed = 0;
};

/// One thread's view of the scheduler.
class Worker {
public:
  Worker(Scheduler &scheduler, int number) : scheduler(scheduler), number(number) {}
  Worker(const Worker &) = delete;
  ~Worker();

  const TaskPointer &currentTask();

  /// Makes a child of the current task. It may run at once, and must if it is not `deferrable`.
  void submit(Descriptor *descriptor, std::span<const Dependence> items, bool deferrable);
  /// Bracket a child whose body the caller runs itself.
  void beginIncluded(Descriptor *descriptor);
  void endIncluded();

  /// Runs one descendant of the current task, if any is ready.
  void yield();
  void waitForChildren();
  void waitForDependences(std::span<const Dependence> items);
  void beginGroup();
  void endGroup();
  /// Waits for all threads and all tasks. This records no edges.
  void meetTeam();

  /// Bracket a change of the thread's settings, which is the current task's alone.
  void settingsWillChange();
  void settingsChanged();

private:
  TaskPointer createChild(Descriptor *descriptor);
  void enqueue(TaskPointer task);
  template <class Filter> TaskPointer take(Filter accepts);
  template <class Choose> bool runChosen(Choose choose);
  template <class Condition> void workUntil(const Task *waiting, Condition done);
  void waitFor(Latch &latch);
  void run(TaskPointer task);
  void complete(Task &task);

  Scheduler &scheduler;
  const int number;
  uint64_t tasksMade = 0;
  /// Null until the implicit task is needed.
  TaskPointer running;
  /// Those that the team began with, once this thread has had others.
  std::optional<TaskSettings> firstSettings;
};

} // namespace ebb::runtime::omp

#endif
