#include "runtime/support/stacks.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <pthread.h>

namespace ebb::runtime {
namespace {

struct Stack {
  Range whole;
  std::atomic<intptr_t> top = 0;
};

struct Registry {
  std::mutex mutex;
  std::vector<const Stack *> stacks;
  std::vector<Range> segments;
};

/// Never destroyed, since threads may end after the static objects.
Registry &registry() {
  static auto *instance = new Registry;
  return *instance;
}

/// The key's destructor runs when a thread ends, but not at exit, when requests may still come.
pthread_key_t makeKey() {
  pthread_key_t key;
  pthread_key_create(&key, [](void *stack) {
    std::lock_guard lock(registry().mutex);
    std::erase(registry().stacks, stack);
  });
  return key;
}

constinit thread_local Stack own{{0, 0}};

} // namespace

Range findThreadStack() {
  // An unlimited stack is said to reach down to the next mapping, which may be the growing heap.
  constexpr size_t DeepestStack = size_t{256} << 30;
  pthread_attr_t attributes;
  if (int error = pthread_getattr_np(pthread_self(), &attributes))
    fail("cannot find this thread's stack (%s). Mount /proc.", std::strerror(error));
  void *lowest;
  size_t size;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  intptr_t end = reinterpret_cast<intptr_t>(lowest) + size;
  return {end - static_cast<intptr_t>(std::min(size, DeepestStack)), end};
}

void addStackSegment(Range segment) {
  std::lock_guard lock(registry().mutex);
  registry().segments.push_back(segment);
}

void removeStackSegment(Range segment) {
  std::lock_guard lock(registry().mutex);
  std::erase(registry().segments, segment);
}

void setTransientStack(const void *top) {
  if (!own.whole.end) {
    static const pthread_key_t key = makeKey();
    own.whole = findThreadStack();
    pthread_setspecific(key, &own);
    std::lock_guard lock(registry().mutex);
    registry().stacks.push_back(&own);
  }
  own.top.store(reinterpret_cast<intptr_t>(top), std::memory_order_relaxed);
}

std::optional<Range> transientStackAt(intptr_t address) {
  std::lock_guard lock(registry().mutex);
  for (const Stack *stack : registry().stacks) {
    Range frames = {stack->whole.begin, stack->top.load(std::memory_order_relaxed)};
    if (frames.contains({address, address + 1}))
      return frames;
  }
  for (Range segment : registry().segments)
    if (segment.contains({address, address + 1}))
      return segment;
  return std::nullopt;
}

size_t stackHeightAbove(intptr_t address) {
  // The caller's stack pointer is a little higher than this frame.
  constexpr intptr_t Margin = 256;
  auto here = reinterpret_cast<intptr_t>(__builtin_frame_address(0)) + Margin;
  return own.whole.begin < address && address < here && here - Margin < own.whole.end
             ? here - address
             : 0;
}

} // namespace ebb::runtime
