// omp_alloc and its kin. The blocks are libomp's own, so they have their allocator's traits, and
// may be made inside a request and freed outside, or the other way round.
//
// A block that the request frees stays allocated until the request ends, since a replay needs it.
// Meanwhile it serves the same thread's next call for a block of its kind.
#include "runtime/replay/replay.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"

#include <cstring>
#include <map>
#include <thread>

namespace ebb::runtime::omp {

using AllocatorHandle = uintptr_t;

extern "C" {
void *omp_aligned_alloc(size_t alignment, size_t bytes, AllocatorHandle);
void omp_free(void *, AllocatorHandle);
AllocatorHandle omp_init_allocator(uintptr_t space, int count, const void *traits);
void omp_destroy_allocator(AllocatorHandle);
AllocatorHandle omp_get_default_allocator();
void omp_set_default_allocator(AllocatorHandle);
}

namespace {

struct Kind {
  size_t bytes = 0, alignment = 0;
  AllocatorHandle allocator = 0;

  auto operator<=>(const Kind &) const = default;
};

/// Only first runs come here.
class Blocks : public Extension {
public:
  static Blocks &ofRequest() { return request().extension<Blocks>(); }

  ~Blocks() override {
    for (const auto &[key, block] : freed)
      omp_free(block, 0);
    for (AllocatorHandle allocator : destroyed)
      omp_destroy_allocator(allocator);
  }

  void *take(Kind kind) {
    std::lock_guard lock(mutex);
    kind.allocator = kind.allocator ? kind.allocator : omp_get_default_allocator();
    auto spare = freed.extract({std::this_thread::get_id(), kind});
    void *block =
        spare ? spare.mapped() : omp_aligned_alloc(kind.alignment, kind.bytes, kind.allocator);
    if (block)
      kinds[block] = kind;
    return block;
  }

  /// A block that is older than the request has no bytes.
  Kind kindOf(void *block) {
    std::lock_guard lock(mutex);
    return kinds[block];
  }

  void put(void *block) {
    std::lock_guard lock(mutex);
    freed.insert({{std::this_thread::get_id(), kinds[block]}, block});
  }

  void destroyLater(AllocatorHandle allocator) {
    std::lock_guard lock(mutex);
    destroyed.push_back(allocator);
  }

private:
  std::mutex mutex;
  std::map<void *, Kind> kinds;
  std::multimap<std::pair<std::thread::id, Kind>, void *> freed;
  std::vector<AllocatorHandle> destroyed;
};

} // namespace

extern "C" {

void *__ebb_omp_aligned_alloc(size_t alignment, size_t bytes, AllocatorHandle allocator) {
  if (!bytes)
    return nullptr;
  void *block = logged([=] { return Blocks::ofRequest().take({bytes, alignment, allocator}); });
  if (!block)
    return nullptr;
  ensureMirrored(block, bytes);
  willWrite(block, bytes);
  noteOverwritten(block, bytes);
  return block;
}

void *__ebb_omp_alloc(size_t bytes, AllocatorHandle allocator) {
  return __ebb_omp_aligned_alloc(alignof(max_align_t), bytes, allocator);
}

void *__ebb_omp_aligned_calloc(size_t alignment, size_t count, size_t size,
                               AllocatorHandle allocator) {
  size_t bytes;
  void *block = __builtin_mul_overflow(count, size, &bytes)
                    ? nullptr
                    : __ebb_omp_aligned_alloc(alignment, bytes, allocator);
  return block ? std::memset(block, 0, bytes) : nullptr;
}

void *__ebb_omp_calloc(size_t count, size_t size, AllocatorHandle allocator) {
  return __ebb_omp_aligned_calloc(alignof(max_align_t), count, size, allocator);
}

void __ebb_omp_free(void *block, AllocatorHandle) {
  if (block && !replaying())
    Blocks::ofRequest().put(block);
}

void *__ebb_omp_realloc(void *block, size_t bytes, AllocatorHandle allocator, AllocatorHandle) {
  if (!block)
    return __ebb_omp_alloc(bytes, allocator);
  const Kind old = logged([=] { return Blocks::ofRequest().kindOf(block); });
  if (bytes && !old.bytes)
    fail("omp_realloc is given a block from before the request, whose size ebb does not know. Use "
         "omp_alloc, memcpy and omp_free.");
  void *moved = __ebb_omp_alloc(bytes, allocator ? allocator : old.allocator);
  if (moved) {
    const size_t kept = std::min(bytes, old.bytes);
    willRead(block, kept);
    std::memcpy(moved, block, kept);
    noteMoved(moved, block, kept);
  }
  if (moved || !bytes)
    __ebb_omp_free(block, 0);
  return moved;
}

AllocatorHandle __ebb_omp_init_allocator(uintptr_t space, int count, const void *traits) {
  return logged([=] { return omp_init_allocator(space, count, traits); });
}

void __ebb_omp_destroy_allocator(AllocatorHandle allocator) {
  if (!replaying())
    Blocks::ofRequest().destroyLater(allocator);
}

AllocatorHandle __ebb_omp_get_default_allocator() { return logged(omp_get_default_allocator); }

void __ebb_omp_set_default_allocator(AllocatorHandle allocator) {
  if (!replaying())
    omp_set_default_allocator(allocator);
}
}

} // namespace ebb::runtime::omp
