// The memory resources of std::pmr, for the whole of a program that uses them. See
// libraries/pass/MemoryResources.h. Each file gets a copy, so nothing here has internal linkage.
#include <algorithm>
#include <atomic>
#include <bit>
#include <memory_resource>
#include <mutex>
#include <utility>

namespace ebb::pmr {

using std::pmr::memory_resource;

struct NewDelete final : memory_resource {
  void *do_allocate(size_t bytes, size_t alignment) override {
    return operator new(bytes, std::align_val_t{alignment});
  }
  void do_deallocate(void *block, size_t, size_t alignment) override {
    operator delete(block, std::align_val_t{alignment});
  }
  bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
};

struct Null final : memory_resource {
  void *do_allocate(size_t, size_t) override { std::__throw_bad_alloc(); }
  void do_deallocate(void *, size_t, size_t) override {}
  bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
};

[[clang::no_destroy]] constinit NewDelete newDelete;
[[clang::no_destroy]] constinit Null null;
constinit std::atomic<memory_resource *> chosen = &newDelete;

/// Stands at the end of a block from upstream, and links it with the others of its resource.
struct Chunk {
  Chunk *next, **link;
  size_t usable, alignment;

  static size_t offsetFor(size_t bytes) { return (bytes + alignof(Chunk) - 1) & -alignof(Chunk); }
  static Chunk *of(void *block, size_t bytes) {
    return reinterpret_cast<Chunk *>(static_cast<char *>(block) + offsetFor(bytes));
  }

  static char *allocate(memory_resource &upstream, Chunk *&list, size_t bytes, size_t alignment) {
    if (bytes > PTRDIFF_MAX)
      std::__throw_bad_alloc();
    alignment = std::max(alignment, alignof(std::max_align_t));
    void *block = upstream.allocate(offsetFor(bytes) + sizeof(Chunk), alignment);
    list = new (of(block, bytes)) Chunk{list, &list, offsetFor(bytes), alignment};
    if (list->next)
      list->next->link = &list->next;
    return static_cast<char *>(block);
  }

  void release(memory_resource &upstream) {
    if ((*link = next))
      next->link = link;
    upstream.deallocate(reinterpret_cast<char *>(this) - usable, usable + sizeof(Chunk), alignment);
  }
};

/// A free list for each power of two. Larger blocks go straight upstream and back.
struct Pools {
  static constexpr size_t Largest = size_t{1} << 22, MostBlocks = size_t{1} << 14;

  static std::pmr::pool_options complete(std::pmr::pool_options given) {
    constexpr size_t Usual = 4096;
    auto [blocks, largest] = given;
    return {blocks ? std::min(blocks, MostBlocks) : MostBlocks,
            largest ? sizeFor(std::min(largest, Largest), 1) : Usual};
  }

  static size_t sizeFor(size_t bytes, size_t alignment) {
    return std::bit_ceil(std::max({std::min(bytes, 2 * Largest), alignment, sizeof(void *)}));
  }

  template <class Self>
  static void *allocate(Self *&self, memory_resource &upstream, std::pmr::pool_options options,
                        size_t bytes, size_t alignment) {
    if (!self)
      self = new (upstream.allocate(sizeof(Self))) Self();
    const size_t size = sizeFor(bytes, alignment);
    if (size > options.largest_required_pool_block)
      return Chunk::allocate(upstream, self->chunks, bytes, alignment);
    auto &[free, fresh, end, blocks] = self->bySize[std::countr_zero(size)];
    if (free)
      return std::exchange(free, *static_cast<void **>(free));
    if (fresh == end) {
      blocks = std::min(std::max(2 * blocks, 1 + 1024 / size), options.max_blocks_per_chunk);
      fresh = Chunk::allocate(upstream, self->chunks, blocks * size, size);
      end = fresh + blocks * size;
    }
    return std::exchange(fresh, fresh + size);
  }

  void deallocate(memory_resource &upstream, std::pmr::pool_options options, void *block,
                  size_t bytes, size_t alignment) {
    const size_t size = sizeFor(bytes, alignment);
    if (size > options.largest_required_pool_block)
      return Chunk::of(block, bytes)->release(upstream);
    *static_cast<void **>(block) = std::exchange(bySize[std::countr_zero(size)].free, block);
  }

  template <class Self> static void release(Self *&self, memory_resource &upstream) {
    if (!self)
      return;
    while (self->chunks)
      self->chunks->release(upstream);
    upstream.deallocate(std::exchange(self, nullptr), sizeof(Self));
  }

  Chunk *chunks;
  struct {
    void *free;
    char *fresh, *end;
    size_t blocks;
  } bySize[std::countr_zero(Largest) + 1];
};

} // namespace ebb::pmr

namespace std::pmr {

using ebb::pmr::Chunk, ebb::pmr::Pools;

memory_resource::~memory_resource() = default;

memory_resource *new_delete_resource() noexcept { return &ebb::pmr::newDelete; }
memory_resource *null_memory_resource() noexcept { return &ebb::pmr::null; }
memory_resource *get_default_resource() noexcept { return ebb::pmr::chosen; }

memory_resource *set_default_resource(memory_resource *resource) noexcept {
  return ebb::pmr::chosen.exchange(resource ? resource : new_delete_resource());
}

class monotonic_buffer_resource::_Chunk : public Chunk {};

monotonic_buffer_resource::~monotonic_buffer_resource() { release(); }

void monotonic_buffer_resource::_M_new_buffer(size_t bytes, size_t alignment) {
  bytes = std::max(bytes, _M_next_bufsiz);
  Chunk *list = _M_head;
  _M_current_buf = Chunk::allocate(*_M_upstream, list, bytes, alignment);
  _M_head = static_cast<_Chunk *>(list);
  _M_avail = bytes;
  _M_next_bufsiz += _M_next_bufsiz / 2;
}

void monotonic_buffer_resource::_M_release_buffers() noexcept {
  for (Chunk *list = std::exchange(_M_head, nullptr); list; list->release(*_M_upstream))
    list->link = &list;
}

struct __pool_resource::_BigBlock {};
struct __pool_resource::_Pool : Pools {};
struct synchronized_pool_resource::_TPools : Pools {};

__pool_resource::__pool_resource(const pool_options &given, memory_resource *upstream)
    : _M_opts(Pools::complete(given)), _M_unpooled(upstream), _M_npools(0) {}

__pool_resource::~__pool_resource() = default;

unsynchronized_pool_resource::unsynchronized_pool_resource(const pool_options &given,
                                                           memory_resource *upstream)
    : _M_impl(given, upstream) {}

unsynchronized_pool_resource::~unsynchronized_pool_resource() { release(); }
void unsynchronized_pool_resource::release() { Pools::release(_M_pools, *upstream_resource()); }

void *unsynchronized_pool_resource::do_allocate(size_t bytes, size_t alignment) {
  return Pools::allocate(_M_pools, *upstream_resource(), options(), bytes, alignment);
}

void unsynchronized_pool_resource::do_deallocate(void *block, size_t bytes, size_t alignment) {
  _M_pools->deallocate(*upstream_resource(), options(), block, bytes, alignment);
}

synchronized_pool_resource::synchronized_pool_resource(const pool_options &given,
                                                       memory_resource *upstream)
    : _M_impl(given, upstream), _M_key() {}

synchronized_pool_resource::~synchronized_pool_resource() { release(); }

void synchronized_pool_resource::release() {
  lock_guard lock(_M_mx);
  Pools::release(_M_tpools, *upstream_resource());
}

void *synchronized_pool_resource::do_allocate(size_t bytes, size_t alignment) {
  lock_guard lock(_M_mx);
  return Pools::allocate(_M_tpools, *upstream_resource(), options(), bytes, alignment);
}

void synchronized_pool_resource::do_deallocate(void *block, size_t bytes, size_t alignment) {
  lock_guard lock(_M_mx);
  _M_tpools->deallocate(*upstream_resource(), options(), block, bytes, alignment);
}

} // namespace std::pmr
