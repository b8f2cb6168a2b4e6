// The `free` and `realloc` of a program whose recordings pin memory
// (checkpoint/pass/Frees.cpp). They stand in front of the allocator's, so code that was compiled
// without ebb comes here too.
#include "runtime/replay/pinned_memory.h"

#include <atomic>
#include <dlfcn.h>

using ebb::runtime::PinnedMemory;

extern "C" void *__ebb_guarded_realloc(void *block, size_t bytes);

/// Null while the search is under way, since that may free memory itself.
template <class Function> static Function *findNext(const char *name) {
  static constinit std::atomic<Function *> next;
  static constinit thread_local bool searching;
  if (!next && !searching) {
    searching = true;
    next = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
    searching = false;
  }
  return next;
}

extern "C" void __ebb_foreign_free(void *block) {
  if (auto *next = findNext<void(void *)>("free");
      next && block && !PinnedMemory::deferFree(block, {}))
    next(block);
}

extern "C" void *__ebb_foreign_realloc(void *block, size_t bytes) {
  if (block && PinnedMemory::anyCovers(block))
    return __ebb_guarded_realloc(block, bytes);
  auto *next = findNext<void *(void *, size_t)>("realloc");
  return next ? next(block, bytes) : nullptr;
}
