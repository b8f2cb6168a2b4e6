// A JIT's linker cannot reach its host's thread-local variables, so its code asks for the address.
#include "runtime/abi/interface.h"
#include "runtime/abi/stack_room.h"
#include "runtime/abi/update_cache.h"

extern "C" {
extern __thread const char *__ebb_taped_loop;
extern __thread ebb::abi::UpdateCache __ebb_updates;

void *__ebb_thread_address() { return &__ebb_thread; }
void *__ebb_stack_room_address() { return &__ebb_stack_room; }
void *__ebb_updates_address() { return &__ebb_updates; }
void *__ebb_taped_loop_address() { return static_cast<void *>(&__ebb_taped_loop); }
}
