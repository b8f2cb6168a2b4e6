// The functions of heap.def, with the conventions of the C and C++ libraries.
#include "runtime/heap.h"
#include "runtime/journal.h"

#include <bit>
#include <cerrno>
#include <cstdint>
#include <new>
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

#define EBB_DEFINE_OPERATORS(new_, delete_, family)                                                \
  void *__ebb_##new_(size_t bytes) { return orThrow(allocate(bytes, {family})); }                  \
  void *__ebb_##new_##_nothrow(size_t bytes, const void *) { return allocate(bytes, {family}); }   \
  void *__ebb_##new_##_aligned(size_t bytes, size_t to) {                                          \
    return orThrow(allocate(bytes, {family, to}));                                                 \
  }                                                                                                \
  void *__ebb_##new_##_aligned_nothrow(size_t bytes, size_t to, const void *) {                    \
    return allocate(bytes, {family, to});                                                          \
  }                                                                                                \
  void __ebb_##delete_(void *block) { deallocate(block, {family}); }                               \
  void __ebb_##delete_##_sized(void *block, size_t) { deallocate(block, {family}); }               \
  void __ebb_##delete_##_nothrow(void *block, const void *) { deallocate(block, {family}); }       \
  void __ebb_##delete_##_aligned(void *block, size_t to) { deallocate(block, {family, to}); }      \
  void __ebb_##delete_##_sized_aligned(void *block, size_t, size_t to) {                           \
    deallocate(block, {family, to});                                                               \
  }                                                                                                \
  void __ebb_##delete_##_aligned_nothrow(void *block, size_t to, const void *) {                   \
    deallocate(block, {family, to});                                                               \
  }

EBB_DEFINE_OPERATORS(new, delete, Allocator::New)
EBB_DEFINE_OPERATORS(new_array, delete_array, Allocator::NewArray)
