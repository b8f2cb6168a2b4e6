// An allocator that puts a header before each block. It replaces only the two functions that all
// other forms of new and delete come down to.
#include <cstdlib>
#include <new>

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsized-deallocation"
#endif

constexpr size_t Header = 32;

[[gnu::noinline]] void *operator new(size_t bytes) {
  auto *block = static_cast<size_t *>(std::malloc(Header + bytes));
  if (!block)
    throw std::bad_alloc();
  for (size_t i = 0; i < Header / sizeof *block; ++i)
    block[i] = i % 2 ? 16 : bytes;
  return block + Header / sizeof *block;
}

// NOLINTNEXTLINE(misc-new-delete-overloads)
[[gnu::noinline]] void operator delete(void *block) noexcept {
  if (block)
    std::free(static_cast<char *>(block) - Header);
}
