// A JIT's linker cannot reach its host's thread-local variables, so its code asks for the address.
#include "runtime/abi/interface.h"
#include "runtime/abi/stack_room.h"

extern "C" void *__ebb_thread_address() { return &__ebb_thread; }
extern "C" void *__ebb_stack_room_address() { return &__ebb_stack_room; }
