#include "runtime/tape/tape.h"

#include "runtime/support/error.h"
#include "runtime/support/headroom.h"
#include "runtime/support/mappings.h"
#include "runtime/support/per_thread.h"
#include "runtime/support/settings.h"
#include "runtime/tape/fresh_pages.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <sys/mman.h>

/// The place of the outermost loop that this thread is taping, or null. Generated code keeps it.
__thread const char *__ebb_taped_loop;

namespace ebb::runtime {
namespace {

constexpr size_t ChunkSize = 16 * HugePage;
/// The end of a block is not worth keeping below this.
constexpr size_t SmallestSpare = 4096;

/// A tape's first chunks, which keep a small recording small. They are on no huge page.
constexpr std::array<size_t, 5> SmallSizes = {1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20};

std::optional<size_t> tapeLimit() {
  static const std::optional<size_t> limit = Settings::fromEnvironment().tapeLimit;
  return limit;
}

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
  /// Empty if there is no memory for it.
  Tape::Block take(size_t bytes) {
    std::lock_guard lock(mutex);
    if (size_t size = sizeClass(bytes); size < SmallSizes.size()) {
      Tape::Block chunk = takeFrom(small[size], bytes);
      return chunk.empty() ? map(SmallSizes[size]) : chunk;
    }
    Tape::Block chunk = takeFrom(idle, bytes);
    if (!chunk.empty())
      return chunk;
    if (!isFetchingPages())
      unmapOversized();
    chunk = map(std::max(ChunkSize, (bytes + HugePage - 1) & -HugePage));
    // A short tape may leave most of its chunk untouched, and a marked loop may have a budget.
    bool isLong = std::exchange(hasMappedLarge, true) || bytes >= ChunkSize;
    if (isLong && !context().replayLog && !context().concurrent && !tapeLimit())
      fetchPagesAhead(chunk);
    return chunk;
  }

  void put(std::span<const Tape::Block> chunks) {
    if (chunks.empty())
      return;
    std::lock_guard lock(mutex);
    for (auto chunk = chunks.rbegin(); chunk != chunks.rend(); ++chunk) {
      size_t size = sizeClass(chunk->size());
      (size < SmallSizes.size() ? small[size] : idle).push_back(*chunk);
    }
  }

  void releasePages(size_t keptBytes) {
    keptBytes = std::max<size_t>(keptBytes & -HugePage, HugePage);
    std::lock_guard lock(mutex);
    for (auto chunk = idle.rbegin(); chunk != idle.rend(); ++chunk) {
      size_t kept = std::min(keptBytes, chunk->size());
      madvise(chunk->data() + kept, chunk->size() - kept, MADV_DONTNEED);
      keptBytes -= kept;
    }
  }

private:
  static size_t sizeClass(size_t bytes) {
    return std::ranges::lower_bound(SmallSizes, bytes) - SmallSizes.begin();
  }

  /// Tapes that keep growing must not leave a trail of chunks that are too short.
  void unmapOversized() {
    auto isOversized = [](Tape::Block chunk) { return chunk.size() > ChunkSize; };
    for (Tape::Block chunk : idle)
      if (isOversized(chunk))
        munmap(chunk.data(), chunk.size());
    std::erase_if(idle, isOversized);
  }

  Tape::Block map(size_t bytes) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      return {};
    madvise(memory, bytes, bytes >= HugePage ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    Tape::Block chunk = {static_cast<char *>(memory), bytes};
    return tapeLimit() || findsMemory(chunk) ? chunk : Tape::Block();
  }

  /// Other ranks may be after the same memory, so a large chunk takes its pages piece by piece.
  bool findsMemory(Tape::Block chunk) {
    constexpr size_t Piece = 8 * ChunkSize;
    if ((unchecked += chunk.size()) < ChunkSize)
      return true;
    unchecked = 0;
    for (; chunk.size() <= memoryHeadroom(); chunk = chunk.subspan(Piece)) {
      if (chunk.size() <= Piece)
        return true;
      for (size_t at = 0; at < Piece; at += Page)
        chunk[at] = 0;
    }
    return false;
  }

  std::mutex mutex;
  std::vector<Tape::Block> idle, small[SmallSizes.size()];
  /// What has been mapped since the last look at the free memory.
  size_t unchecked = 0;
  bool hasMappedLarge = false;
};

/// Never destroyed, since a static object's destructor may ask for a gradient.
ChunkPool &pool() {
  static auto *instance = new ChunkPool;
  return *instance;
}

/// The chunks of a thread's last short tape, so that small requests share no lock.
class OwnChunks {
public:
  OwnChunks() = default;
  OwnChunks(const OwnChunks &) = delete;
  ~OwnChunks() { pool().put(chunks); }

  Tape::Block take(size_t bytes) {
    Tape::Block chunk = takeFrom(chunks, bytes);
    return chunk.empty() ? pool().take(bytes) : chunk;
  }

  void put(std::span<const Tape::Block> returned) {
    constexpr size_t MostChunks = 3;
    for (; !returned.empty() && chunks.size() < MostChunks &&
           returned.front().size() <= SmallSizes[MostChunks - 1];
         returned = returned.subspan(1))
      chunks.insert(chunks.begin(), returned.front());
    pool().put(returned);
  }

private:
  std::vector<Tape::Block> chunks;
};

/// The outermost loop of the latest thread to grow a tape that it began. That is around the loops
/// of its workers.
std::atomic<const char *> leadersLoop;

void noteLoop(uint64_t tape, bool begins) {
  static constinit thread_local uint64_t begun;
  if (begins) {
    begun = tape;
    __ebb_taped_loop = nullptr;
  }
  if (begun == tape && leadersLoop != __ebb_taped_loop)
    leadersLoop = __ebb_taped_loop;
}

[[noreturn]] void failToGrow(size_t held, size_t wanted, const char *bound) {
  const char *loop = leadersLoop;
  if (!loop || !context().concurrent)
    loop = __ebb_taped_loop;
  fail("the tape holds %s and needs %s more, which is more than %s. Make "
       "ebb_checkpoint_within(bytes) the first statement of the loop %s.",
       describeBytes(held).c_str(), describeBytes(wanted).c_str(), bound,
       loop ? loop : "that takes the time steps");
}

/// Each thread draws from a range of its own.
uint64_t nextSerial() {
  constexpr uint64_t RangeSize = 1 << 20;
  static constinit std::atomic<uint64_t> drawn;
  static constinit thread_local uint64_t last;
  if (last % RangeSize == 0)
    last = drawn.fetch_add(RangeSize);
  return ++last;
}

} // namespace

void releaseIdleTapeMemory(size_t keptBytes) { pool().releasePages(keptBytes); }

Tape::Tape() : serial(nextSerial()) {}

Tape::Block Tape::borrow(size_t bytes) {
  std::lock_guard lock(mutex);
  noteLoop(serial, chunks.empty());
  size_t room = tapeLimit().value_or(SIZE_MAX) - lent;
  if (bytes > room)
    failToGrow(lent, bytes, "EBB_TAPE_LIMIT allows");
  Block block = takeFrom(spare, bytes);
  if (block.empty()) {
    size_t grown = chunks.empty() ? 0 : std::min(chunks.back().size() + 1, ChunkSize);
    block = chunks.emplace_back(perThread<OwnChunks>().take(std::max({bytes, grown, size_t{1}})));
  }
  if (block.empty())
    failToGrow(lent, bytes, "there is memory for");
  // Near the limit, no thread may sit on all that is left.
  if (size_t share = std::max(bytes, room / 64 & -abi::TapeAlignment); share < block.size()) {
    spare.push_back(block.subspan(share));
    block = block.first(share);
  }
  lent += block.size();
  return block;
}

void Tape::giveBack(Block rest) {
  if (rest.empty())
    return;
  std::lock_guard lock(mutex);
  lent -= rest.size();
  if (rest.size() >= SmallestSpare)
    spare.push_back(rest);
}

void Tape::reset() {
  if (!chunks.empty())
    perThread<OwnChunks>().put(chunks);
  chunks.clear();
  spare.clear();
  lent = 0;
  serial = nextSerial();
}

} // namespace ebb::runtime

void *__ebb_grow_tape(size_t bytes) {
  using namespace ebb::runtime;
  Tape &tape = *context().tape;
  tape.giveBack({__ebb_thread.tapeTop, __ebb_thread.tapeEnd});
  Tape::Block block = tape.borrow(bytes);
  __ebb_thread.tapeTop = block.data() + bytes;
  __ebb_thread.tapeEnd = block.data() + block.size();
  return block.data();
}
