// The functions of heap.def, with the conventions of the C and C++ libraries.
#include "runtime/replay/heap.h"
#include "runtime/replay/pinned_memory.h"
#include "runtime/replay/replay.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <sys/mman.h>
#include <unistd.h>

using namespace ebb::runtime;

/// A product that overflows is a size that no allocator grants.
static size_t arrayBytes(size_t count, size_t size) {
  size_t bytes;
  return __builtin_mul_overflow(count, size, &bytes) ? PTRDIFF_MAX : bytes;
}

static void *orThrow(void *block) { return block ? block : throw std::bad_alloc(); }

void *__ebb_malloc(size_t bytes) { return allocate(bytes); }
void *__ebb_calloc(size_t count, size_t size) { return allocateZeroed(arrayBytes(count, size)); }
void *__ebb_memalign(size_t to, size_t bytes) { return allocate(bytes, {Allocator::Malloc, to}); }
void *__ebb_aligned_alloc(size_t to, size_t bytes) { return __ebb_memalign(to, bytes); }
void *__ebb_valloc(size_t bytes) { return __ebb_memalign(getpagesize(), bytes); }
void *__ebb_realloc(void *block, size_t bytes) { return reallocate(block, bytes); }
void __ebb_free(void *block) { deallocate(block); }

void *__ebb_reallocarray(void *block, size_t count, size_t size) {
  return reallocate(block, arrayBytes(count, size));
}

int __ebb_posix_memalign(void **result, size_t to, size_t bytes) {
  if (!std::has_single_bit(to) || to < sizeof(void *))
    return EINVAL;
  void *block = __ebb_memalign(to, bytes);
  if (!block)
    return ENOMEM;
  willWrite(static_cast<void *>(result), sizeof *result);
  *result = block;
  return 0;
}

#define EBB_DEFINE_NEW(name, family)                                                               \
  void *name(size_t bytes) { return orThrow(allocate(bytes, {family})); }                          \
  void *name##_nothrow(size_t bytes, const void *) { return allocate(bytes, {family}); }           \
  void *name##_aligned(size_t bytes, size_t to) { return orThrow(allocate(bytes, {family, to})); } \
  void *name##_aligned_nothrow(size_t bytes, size_t to, const void *) {                            \
    return allocate(bytes, {family, to});                                                          \
  }

#define EBB_DEFINE_DELETE(name, free, family)                                                      \
  void name(void *block) { free(block, {family}); }                                                \
  void name##_sized(void *block, size_t) { free(block, {family}); }                                \
  void name##_nothrow(void *block, const void *) { free(block, {family}); }                        \
  void name##_aligned(void *block, size_t to) { free(block, {family, to}); }                       \
  void name##_sized_aligned(void *block, size_t, size_t to) { free(block, {family, to}); }         \
  void name##_aligned_nothrow(void *block, size_t to, const void *) { free(block, {family, to}); }

EBB_DEFINE_NEW(__ebb_new, Allocator::New)
EBB_DEFINE_NEW(__ebb_new_array, Allocator::NewArray)
EBB_DEFINE_DELETE(__ebb_delete, deallocate, Allocator::New)
EBB_DEFINE_DELETE(__ebb_delete_array, deallocate, Allocator::NewArray)

extern "C" {

EBB_DEFINE_DELETE(__ebb_guarded_delete, giveBack, Allocator::New)
EBB_DEFINE_DELETE(__ebb_guarded_delete_array, giveBack, Allocator::NewArray)

void __ebb_guarded_free(void *block) { giveBack(block); }

void *__ebb_guarded_realloc(void *block, size_t bytes) {
  if (!block || !PinnedMemory::anyCovers(block))
    return std::realloc(block, bytes);
  void *moved = bytes ? std::malloc(bytes) : nullptr;
  if (moved)
    std::memcpy(moved, block, std::min(bytes, malloc_usable_size(block)));
  if (moved || !bytes)
    giveBack(block);
  return moved;
}

void *__ebb_guarded_reallocarray(void *block, size_t count, size_t size) {
  return __ebb_guarded_realloc(block, arrayBytes(count, size));
}

int __ebb_guarded_munmap(void *address, size_t bytes) {
  PinnedMemory::noteUnmapped(rangeOf(address, bytes));
  return munmap(address, bytes);
}
}
