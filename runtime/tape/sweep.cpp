#include "runtime/tape/sweep.h"

#include "runtime/support/stacks.h"

__thread ebb::abi::ThreadState __ebb_thread;

namespace ebb::runtime {

constinit thread_local Context currentContext;

ContextScope::ContextScope(const Context &entered)
    : outer(currentContext), outerState(__ebb_thread) {
  if (entered.concurrent)
    __ebb_close_touch_log();
  currentContext = entered;
  if (!outer.request)
    setTransientStack(this);
  if (entered.tape != outer.tape)
    __ebb_thread.tapeTop = __ebb_thread.tapeEnd = nullptr;
  __ebb_thread.concurrent = entered.concurrent;
  if (entered.request)
    __ebb_thread.mirror = reinterpret_cast<const intptr_t *>(mirror().lanes.data());
}

ContextScope::~ContextScope() {
  if (currentContext.tape == outer.tape) {
    outerState.tapeTop = __ebb_thread.tapeTop;
    outerState.tapeEnd = __ebb_thread.tapeEnd;
  } else if (__ebb_thread.tapeTop) {
    currentContext.tape->giveBack({__ebb_thread.tapeTop, __ebb_thread.tapeEnd});
  }
  if (!outer.request)
    setTransientStack(nullptr);
  currentContext = outer;
  outerState.touchesLeft = __ebb_thread.touchesLeft;
  __ebb_thread = outerState;
}

void Recording::reverse() const {
  if (!last)
    return;
  FloatEnvironmentScope environment;
  modesAtEnd.apply();
  __ebb_reverse_actions(last);
}

} // namespace ebb::runtime

void __ebb_reverse_actions(void *last) {
  for (auto *action = static_cast<ebb::runtime::Action *>(last); action; action = action->earlier)
    action->reverse();
}
