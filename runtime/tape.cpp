#include "runtime/tape.h"

#include "runtime/error.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <atomic>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

constexpr size_t HugePage = size_t{2} << 20, ChunkSize = 16 * HugePage;
/// The end of a block is not worth keeping below this.
constexpr size_t SmallestSpare = 4096;

/// Removes and returns the last block that is long enough, which is the likeliest to be in cache.
Tape::Block takeFrom(std::vector<Tape::Block> &blocks, size_t bytes) {
  auto found = std::find_if(blocks.rbegin(), blocks.rend(),
                            [&](Tape::Block block) { return block.size() >= bytes; });
  if (found == blocks.rend())
    return {};
  Tape::Block block = *found;
  blocks.erase(std::next(found).base());
  return block;
}

class ChunkPool {
public:
  Tape::Block take(size_t bytes) {
    std::lock_guard lock(mutex);
    Tape::Block chunk = takeFrom(idle, bytes);
    if (!chunk.empty())
      return chunk;
    // Tapes that keep growing must not leave a trail of chunks that are too short.
    for (Tape::Block tooShort : idle)
      if (tooShort.size() > ChunkSize)
        unmap(tooShort);
    std::erase_if(idle, [](Tape::Block tooShort) { return tooShort.size() > ChunkSize; });
    return map(std::max(ChunkSize, (bytes + HugePage - 1) & -HugePage));
  }

  void put(const std::vector<Tape::Block> &chunks) {
    std::lock_guard lock(mutex);
    idle.insert(idle.end(), chunks.rbegin(), chunks.rend());
  }

  void releasePages(size_t keptBytes) {
    keptBytes = std::max(keptBytes & -HugePage, HugePage);
    std::lock_guard lock(mutex);
    for (auto chunk = idle.rbegin(); chunk != idle.rend(); ++chunk) {
      size_t kept = std::min(keptBytes, chunk->size());
      madvise(chunk->data() + kept, chunk->size() - kept, MADV_DONTNEED);
      keptBytes -= kept;
    }
  }

private:
  Tape::Block map(size_t bytes) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      fail("out of memory: the tape holds %zu MiB and needs %zu more. Make "
           "ebb_checkpoint_binomial(snapshots) the first statement of the time loop.",
           mapped >> 20, bytes >> 20);
    madvise(memory, bytes, MADV_HUGEPAGE);
    mapped += bytes;
    return {static_cast<char *>(memory), bytes};
  }

  void unmap(Tape::Block chunk) {
    munmap(chunk.data(), chunk.size());
    mapped -= chunk.size();
  }

  std::mutex mutex;
  std::vector<Tape::Block> idle;
  size_t mapped = 0;
};

/// Never destroyed, since a static object's destructor may ask for a gradient.
ChunkPool &pool() {
  static auto *instance = new ChunkPool;
  return *instance;
}

uint64_t nextSerial() {
  static std::atomic<uint64_t> last;
  return ++last;
}

} // namespace

void releaseIdleTapeMemory(size_t keptBytes) { pool().releasePages(keptBytes); }

Tape::Tape() : serial(nextSerial()) {}

Tape::Block Tape::borrow(size_t bytes) {
  std::lock_guard lock(mutex);
  Block block = takeFrom(spare, bytes);
  if (block.empty())
    block = chunks.emplace_back(pool().take(bytes));
  lent += block.size();
  return block;
}

void Tape::giveBack(Block rest) {
  std::lock_guard lock(mutex);
  lent -= rest.size();
  if (rest.size() >= SmallestSpare)
    spare.push_back(rest);
}

void Tape::reset() {
  pool().put(chunks);
  chunks.clear();
  spare.clear();
  lent = 0;
  serial = nextSerial();
}

} // namespace ebb::runtime

void *__ebb_grow_tape(size_t bytes) {
  using namespace ebb::runtime;
  Tape &tape = *context().tape;
  Tape::Block block = tape.borrow(bytes);
  tape.giveBack({__ebb_thread.tapeTop, __ebb_thread.tapeEnd});
  __ebb_thread.tapeTop = block.data() + bytes;
  __ebb_thread.tapeEnd = block.data() + block.size();
  return block.data();
}
