#include "checkpoint/runtime/buffer.h"

#include "runtime/support/error.h"
#include "runtime/support/lasting.h"
#include "runtime/support/mappings.h"
#include "runtime/support/settings.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

/// Buffers of a page or more are mapped, since what malloc gets back may stay resident.
class BufferPool {
public:
  std::span<char> take(size_t bytes) {
    std::lock_guard lock(mutex);
    auto fitting = idle.lower_bound(bytes);
    if (fitting != idle.end() && fitting->first <= bytes + bytes / 16)
      return remove(fitting);
    shrinkTo(idleBytes - std::min(idleBytes, bytes));
    void *memory = bytes < Page ? std::malloc(bytes)
                                : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!memory || memory == MAP_FAILED)
      fail("out of memory for a snapshot of %s. Ask for fewer snapshots, or give "
           "ebb_checkpoint_within a budget.",
           describeBytes(bytes).c_str());
    if (bytes >= HugePage)
      madvise(memory, bytes, MADV_HUGEPAGE);
    return {static_cast<char *>(memory), bytes};
  }

  void put(std::span<char> block) {
    std::lock_guard lock(mutex);
    idle.emplace(block.size(), block.data());
    idleBytes += block.size();
  }

  void trim(size_t bytes) {
    std::lock_guard lock(mutex);
    shrinkTo(bytes);
  }

private:
  using Blocks = std::multimap<size_t, char *>;

  std::span<char> remove(Blocks::iterator entry) {
    std::span<char> block(entry->second, entry->first);
    idle.erase(entry);
    idleBytes -= block.size();
    return block;
  }

  void shrinkTo(size_t bytes) {
    while (idleBytes > bytes) {
      std::span<char> block = remove(idle.begin());
      if (block.size() < Page)
        std::free(block.data());
      else
        munmap(block.data(), block.size());
    }
  }

  std::mutex mutex;
  Blocks idle;
  size_t idleBytes = 0;
};

BufferPool &pool() { return lasting<BufferPool>(); }

} // namespace

Buffer::Buffer(size_t bytes) {
  std::span<char> block = pool().take(footprint(bytes));
  memory = {block.data(), Recycle{block.size()}};
}

void Buffer::Recycle::operator()(char *memory) const { pool().put({memory, capacity}); }

size_t Buffer::footprint(size_t bytes) {
  size_t unit = bytes < Page ? 64 : Page;
  return std::max(unit, (bytes + unit - 1) & -unit);
}

void Buffer::trimPool(size_t bytes) { pool().trim(bytes); }

} // namespace ebb::runtime
