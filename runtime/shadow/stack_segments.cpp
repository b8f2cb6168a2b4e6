#include "runtime/shadow/stack_segments.h"

#include "runtime/abi/interface.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/support/headroom.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/settings.h"
#include "runtime/support/stacks.h"

#include <algorithm>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

__thread ebb::abi::StackRoom __ebb_stack_room;

extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void **, const void *, size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void *, const void **, size_t *);

/// Calls a function with the stack pointer at `top`. Exceptions and debuggers find the way back
/// through the frame pointer.
void __ebb_call_on_stack(void *argument, void (*function)(void *), intptr_t top);
}

asm(".pushsection .text\n"
    ".type __ebb_call_on_stack, @function\n"
    "__ebb_call_on_stack:\n"
    ".cfi_startproc\n"
    "  push %rbp\n"
    ".cfi_def_cfa_offset 16\n"
    ".cfi_offset %rbp, -16\n"
    "  mov %rsp, %rbp\n"
    ".cfi_def_cfa_register %rbp\n"
    "  mov %rdx, %rsp\n"
    "  call *%rsi\n"
    "  leave\n"
    ".cfi_def_cfa %rsp, 8\n"
    "  ret\n"
    ".cfi_endproc\n"
    ".size __ebb_call_on_stack, . - __ebb_call_on_stack\n"
    ".popsection");

namespace ebb::runtime {
namespace {

/// Together they are 124 times as long as the thread's stack.
constexpr size_t MostSegments = 5;
/// Valgrind takes a jump of the stack pointer for a change of stacks only if it is this long.
constexpr intptr_t Guard = HugePage;

/// The stack that this thread runs on, once it has asked for room.
constinit thread_local Range currentStack = {};

[[noreturn]] void failToGrow(intptr_t used, const char *reason) {
  fail("stack overflow: a recursion within a request has filled %s of stack, and %s. Check that it "
       "ends in a plain call. Raise `ulimit -s`, or OMP_STACKSIZE for OpenMP's threads.",
       describeBytes(used).c_str(), reason);
}

/// Tells AddressSanitizer, if it is there, which stack is in use. Returns the one it knew before.
Range announceStack(Range stack) {
  if (!__sanitizer_start_switch_fiber)
    return {};
  void *fakeFrames;
  const void *before;
  size_t bytes;
  __sanitizer_start_switch_fiber(&fakeFrames, startOf(stack), stack.size());
  __sanitizer_finish_switch_fiber(fakeFrames, &before, &bytes);
  return rangeOf(before, bytes);
}

/// Where the handler of faults runs when the stack is full. A thread that has one keeps its own.
class SignalStack {
public:
  SignalStack() {
    if (stack_t found; sigaltstack(nullptr, &found) == 0 && found.ss_flags & SS_DISABLE)
      if ((own.ss_sp = mapTable(own.ss_size)))
        sigaltstack(&own, nullptr);
  }
  SignalStack(const SignalStack &) = delete;
  ~SignalStack() {
    const stack_t none = {nullptr, SS_DISABLE, 0};
    if (stack_t found; sigaltstack(nullptr, &found) == 0 && found.ss_sp == own.ss_sp)
      if (own.ss_sp && sigaltstack(&none, nullptr) == 0)
        unmapTable(own.ss_sp, own.ss_size);
  }

private:
  stack_t own = {nullptr, 0, 256 << 10};
};

class Stacks {
public:
  Stacks() {
    const Range native = currentStack = findThreadStack();
    // A worker may be younger than the request. Only the main thread's stack is not mapped whole.
    if (gettid() != getpid())
      ensureMirrored(startOf(native), native.size());
    reserve = std::clamp<intptr_t>(native.size() & -Page, 1 << 20, intptr_t{64} << 30);
    const auto quarter = static_cast<uintptr_t>(native.size() / 4);
    __ebb_stack_room = {native.end - quarter, quarter};
  }
  Stacks(const Stacks &) = delete;

  ~Stacks() {
    __ebb_stack_room = {};
    if (depth > 0) // The program has called `exit` from a segment.
      return;
    for (Range segment : segments) {
      removeStackSegment(segment);
      munmap(startOf(segment) - Guard, segment.size() + 2 * Guard);
    }
  }

  void callOnNextSegment(void (*function)(void *), void *argument) {
    __ebb_close_touch_log(); // That puts the handler of overflows in place.
    if (depth == segments.size())
      addSegment();
    const Range segment = segments[depth];
    ensureMirrored(startOf(segment), segment.size());
    Visit visit(*this, segment);
    __ebb_call_on_stack(argument, function, segment.end);
  }

private:
  /// A stay on a segment, which an exception ends too.
  class Visit {
  public:
    Visit(Stacks &stacks, Range segment)
        : stacks(stacks), outerRoom(__ebb_stack_room), outer(std::exchange(currentStack, segment)),
          announced(announceStack(segment)) {
      stacks.deepest = std::max(stacks.deepest, ++stacks.depth);
      __ebb_stack_room = {static_cast<uintptr_t>(segment.begin + stacks.reserve),
                          static_cast<uintptr_t>(segment.size() - stacks.reserve)};
    }
    Visit(const Visit &) = delete;
    ~Visit() {
      announceStack(announced);
      currentStack = outer;
      __ebb_stack_room = outerRoom;
      if (--stacks.depth == 0)
        stacks.releasePages();
    }

  private:
    Stacks &stacks;
    abi::StackRoom outerRoom;
    Range outer, announced;
  };

  void addSegment() {
    const intptr_t bytes = 4 * reserve << segments.size(), used = bytes - 4 * reserve;
    const size_t whole = bytes + 2 * Guard;
    if (segments.size() == MostSegments)
      failToGrow(used, "that is over a hundred times what the thread has for a plain call");
    auto map = [&]() -> void * {
      void *pages = mmap(nullptr, whole, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
      return pages == MAP_FAILED ? nullptr : pages;
    };
    auto *pages = static_cast<char *>(
        allocateMirrored(whole, map, [&](void *rejected) { munmap(rejected, whole); }));
    if (!pages || mprotect(pages + Guard, bytes, PROT_READ | PROT_WRITE) != 0)
      failToGrow(used, "`ulimit -v` or `ulimit -d` allows no more");
    if (static_cast<size_t>(used) > memoryHeadroom())
      failToGrow(used, "there is no memory for more");
    addStackSegment(segments.emplace_back(rangeOf(pages + Guard, bytes)));
  }

  /// The first segment may be entered by each call of a loop, so only it keeps its pages for sure.
  void releasePages() {
    for (; deepest > 1; --deepest)
      madvise(startOf(segments[deepest - 1]), segments[deepest - 1].size(), MADV_FREE);
  }

  SignalStack signalStack;
  /// The room that any callee finds.
  intptr_t reserve;
  std::vector<Range> segments;
  /// How many segments are in use, and have been since the thread was last on its own stack.
  size_t depth = 0, deepest = 0;
};

} // namespace

void failIfStackOverflowed(intptr_t address, intptr_t stackPointer) {
  // The kernel keeps a gap below the main stack, and a push or a leaf reaches below the pointer.
  constexpr intptr_t Gap = 1 << 20;
  const intptr_t limit = currentStack.begin + std::min(Gap, currentStack.size() / 8);
  if (stackPointer - Page <= address && address < limit)
    fail("stack overflow: the local variables of a request do not fit the %s of its stack. Raise "
         "`ulimit -s`, or OMP_STACKSIZE for OpenMP's threads, or put large arrays on the heap.",
         describeBytes(currentStack.size()).c_str());
}

} // namespace ebb::runtime

void __ebb_call_with_room(void (*function)(void *), void *argument) {
  auto &stacks = ebb::runtime::perThread<ebb::runtime::Stacks>();
  if (ebb::runtime::stackHasRoom())
    return function(argument);
  stacks.callOnNextSegment(function, argument);
}

void __ebb_will_use_stack(uint64_t bytes) {
  if (!ebb::runtime::stackHasRoom(bytes))
    __ebb_close_touch_log(); // That puts the handler of overflows in place.
}
