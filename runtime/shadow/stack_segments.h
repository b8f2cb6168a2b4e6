// The frames of generated code are larger than the primal's, so a recursion that fits a thread's
// stack in a plain call may not in a request. Once a quarter of the stack is used, it goes on in
// *segments*, each twice as long as the one before. A segment is left while it still has as much
// room as the thread's whole stack, so no callee finds less than it would in a plain call.
//
// A thread keeps its segments until it ends. Like its stack, they serve no other thread.
#ifndef EBB_RUNTIME_SHADOW_STACK_SEGMENTS_H
#define EBB_RUNTIME_SHADOW_STACK_SEGMENTS_H

#include "runtime/abi/stack_room.h"
#include "runtime/support/mappings.h"

namespace ebb::runtime {

[[gnu::always_inline]] inline bool stackHasRoom(uintptr_t bytes = 0) {
  uintptr_t pointer;
  asm("mov %%rsp, %0" : "=r"(pointer));
  return pointer - bytes - __ebb_stack_room.begin < __ebb_stack_room.bytes;
}

/// Calls a function, on the next segment if need be.
template <class... Parameters>
void callWithRoom(void (*function)(Parameters...), Parameters... arguments) {
  if (stackHasRoom()) [[likely]]
    return function(arguments...);
  auto call = [=] { function(arguments...); };
  __ebb_call_with_room([](void *closure) { (*static_cast<decltype(call) *>(closure))(); }, &call);
}

/// Stops the program if a fault at this address means that the thread's stack has overflowed.
void failIfStackOverflowed(intptr_t address, intptr_t stackPointer);

} // namespace ebb::runtime

#endif
