#include "omp/runtime/scheduler.h"

#include "omp/runtime/libomp.h"
#include "omp/runtime/threads.h"
#include "omp/runtime/wait.h"
#include "runtime/replay/replay.h"
#include "runtime/requests/callback.h"

namespace ebb::runtime::omp {
namespace {

/// A thread with this many tasks ready runs further ones as it makes them.
constexpr size_t LongestQueue = 256;

/// Makes a task wait for others. Returns whether they have all finished already.
bool linkBehind(const TaskPointer &task, const std::vector<TaskPointer> &predecessors) {
  task->predecessors.add();
  for (const TaskPointer &predecessor : predecessors) {
    task->predecessors.add();
    std::lock_guard lock(predecessor->mutex);
    if (predecessor->isFinished)
      task->predecessors.finish(predecessor->finished);
    else
      predecessor->successors.push_back(task);
  }
  return task->predecessors.finish(nullptr);
}

} // namespace

void Scheduler::countDown() {
  if (--awaited > 0)
    return;
  awaited = size;
  ++barriersPassed;
  wake(this);
}

Worker::~Worker() {
  if (running)
    running->dependences.clear();
}

const TaskPointer &Worker::currentTask() {
  if (!running)
    running = std::make_shared<Task>();
  return running;
}

TaskPointer Worker::createChild(Descriptor *descriptor) {
  auto task = std::make_shared<Task>();
  const TaskPointer &parent = task->parent = currentTask();
  task->id = ++tasksMade * scheduler.size + number;
  task->descriptor = descriptor;
  task->depth = parent->depth + 1;
  task->group = parent->group;
  task->isFinal = parent->isFinal || descriptor->has(Descriptor::Final);
  task->settings = parent->settings;
  parent->children.add();
  if (task->group)
    task->group->tasks.add();
  ++scheduler.awaited;
  return task;
}

void Worker::submit(Descriptor *descriptor, std::span<const Dependence> items, bool deferrable) {
  if (descriptor == currentTask()->descriptor) {
    running->hasNextPart = true;
    return;
  }
  TaskPointer task = createChild(descriptor);
  // Where every sibling runs as it is made, their dependences hold by themselves.
  if (!deferrable || !scheduler.defers() || running->isFinal ||
      (items.empty() && loggedValue(scheduler.queues[number].length >= LongestQueue)))
    return run(std::move(task));
  task->created = mark();
  bool ready = linkBehind(task, running->dependences.predecessors(items));
  running->dependences.add(task, items);
  if (ready)
    enqueue(std::move(task));
}

void Worker::enqueue(TaskPointer task) {
  Scheduler::Queue &queue = scheduler.queues[number];
  {
    std::lock_guard lock(queue.mutex);
    queue.ready.push_back(std::move(task));
    ++queue.length;
  }
  wake(&scheduler);
}

/// The newest acceptable task of this thread, or else the oldest of another.
template <class Filter> TaskPointer Worker::take(Filter accepts) {
  for (int distance = 0; distance < scheduler.size; ++distance) {
    Scheduler::Queue &queue = scheduler.queues[(number + distance) % scheduler.size];
    if (queue.length == 0)
      continue;
    std::lock_guard lock(queue.mutex);
    for (size_t i = 0, length = queue.ready.size(); i < length; ++i) {
      auto candidate = queue.ready.begin() + (distance == 0 ? length - 1 - i : i);
      if (!accepts(**candidate))
        continue;
      TaskPointer task = std::move(*candidate);
      queue.ready.erase(candidate);
      --queue.length;
      return task;
    }
  }
  return nullptr;
}

/// Runs the task that `choose` takes, or in a replay the one that it took. Returns false for none.
template <class Choose> bool Worker::runChosen(Choose choose) {
  if (!scheduler.defers())
    return false;
  TaskPointer task = replaying() ? nullptr : choose();
  uint64_t id = loggedValue<uint64_t>(task ? task->id : 0);
  if (id == 0)
    return false;
  if (replaying())
    waitUntil(&scheduler, [&] {
      return (task = take([&](const Task &other) { return other.id == id; })) != nullptr;
    });
  run(std::move(task));
  return true;
}

/// Runs descendants of the waiting task, or any task if there is none, until the condition holds.
template <class Condition> void Worker::workUntil(const Task *waiting, Condition done) {
  // Testing the condition again keeps a thread that is late in leaving a barrier from taking a task
  // that was made beyond it.
  auto eligible = [&](const Task &task) {
    return (!waiting || task.descendsFrom(*waiting)) && !done();
  };
  auto next = [&] {
    TaskPointer task;
    waitUntil(&scheduler, [&] { return done() || (task = take(eligible)); });
    return task;
  };
  while (runChosen(next)) {
  }
  waitUntil(&scheduler, done);
}

void Worker::run(TaskPointer task) {
  follow(task->created);
  task->predecessors.followAll();
  task->hasNextPart = true;
  TaskPointer suspended = std::exchange(running, std::move(task));
  if (running->settings.get() != (suspended ? suspended->settings.get() : nullptr)) {
    settingsWillChange();
    (running->settings ? *running->settings : *firstSettings).install();
  }
  complete(*running);
  running = std::move(suspended);
}

void Worker::settingsWillChange() {
  if (scheduler.defers() && !firstSettings)
    firstSettings = TaskSettings::current();
  if (Task &task = *currentTask(); task.depth > 0 && !task.displaced)
    task.displaced = TaskSettings::current();
}

void Worker::settingsChanged() {
  if (scheduler.defers())
    running->settings = std::make_shared<TaskSettings>(TaskSettings::current());
}

/// Runs what is left of the current task, and tells all who wait for it.
void Worker::complete(Task &task) {
  // The team of a thread that is in no region outlasts the request, and so would this task.
  std::optional<Commitment> untilComplete;
  if (!regionDepth)
    untilComplete.emplace();
  int32_t thread = __kmpc_global_thread_num(nullptr);
  while (std::exchange(task.hasNextPart, false))
    call(task.descriptor->routine, thread, task.descriptor);
  task.descriptor->destroy(thread);
  if (task.displaced)
    task.displaced->install();
  task.dependences.clear();
  Event *end = scheduler.defers() ? mark() : nullptr;
  std::vector<TaskPointer> successors;
  {
    std::lock_guard lock(task.mutex);
    task.isFinished = true;
    task.finished = end;
    successors.swap(task.successors);
  }
  // One with no descriptor stands for a thread in waitForDependences.
  for (TaskPointer &successor : successors)
    if (successor->predecessors.finish(end) && successor->descriptor)
      enqueue(std::move(successor));
  task.parent->children.finish(end);
  if (task.group)
    task.group->tasks.finish(end);
  wake(&scheduler);
  scheduler.countDown();
}

void Worker::beginIncluded(Descriptor *descriptor) { running = createChild(descriptor); }

void Worker::endIncluded() {
  complete(*running);
  running = TaskPointer(running->parent);
}

void Worker::waitFor(Latch &latch) {
  workUntil(currentTask().get(), [&] { return latch.isOpen(); });
  latch.followAll();
}

void Worker::yield() {
  const Task &self = *currentTask();
  runChosen([&] { return take([&](const Task &task) { return task.descendsFrom(self); }); });
}

void Worker::waitForChildren() {
  waitFor(currentTask()->children);
  running->dependences.clear();
}

void Worker::waitForDependences(std::span<const Dependence> items) {
  auto placeholder = std::make_shared<Task>();
  linkBehind(placeholder, currentTask()->dependences.predecessors(items));
  waitFor(placeholder->predecessors);
}

void Worker::beginGroup() {
  Task &task = *currentTask();
  task.group = new TaskGroup{task.group};
}

void Worker::endGroup() {
  std::unique_ptr<TaskGroup> group(running->group);
  waitFor(group->tasks);
  running->group = group->outer;
  for (TaskReduction &reduction : group->reductions)
    reduction.combine();
}

void Worker::meetTeam() {
  uint64_t passed = scheduler.barriersPassed;
  scheduler.countDown();
  workUntil(nullptr, [&] { return scheduler.barriersPassed != passed; });
  if (running)
    running->dependences.clear();
}

} // namespace ebb::runtime::omp
