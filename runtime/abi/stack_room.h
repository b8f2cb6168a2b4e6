// What recursive generated code shares with the runtime, so that it can move to a further stack
// before the thread's own runs out. See stack_segments.h and core/adjoint/Recursion.h.
#ifndef EBB_RUNTIME_ABI_STACK_ROOM_H
#define EBB_RUNTIME_ABI_STACK_ROOM_H

#include <cstdint>

namespace ebb::abi {

/// A function may stay on its stack if the stack pointer is in [begin, begin + bytes).
struct StackRoom {
  uintptr_t begin, bytes;
};

} // namespace ebb::abi

/// Empty until the thread first asks for room.
extern "C" __thread ebb::abi::StackRoom __ebb_stack_room;

/// Calls a function on a stack that has room.
extern "C" void __ebb_call_with_room(void (*function)(void *), void *argument);

/// Comes before the stack grows by many bytes at once, so that an overflow will be reported.
extern "C" void __ebb_will_use_stack(uint64_t bytes);

#endif
