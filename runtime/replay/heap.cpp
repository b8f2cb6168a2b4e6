#include "runtime/replay/heap.h"

#include "runtime/replay/rehearsal.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/replay_log.h"
#include "runtime/replay/state.h"
#include "runtime/shadow/derivatives.h"
#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <thread>
#include <unordered_map>
#include <unordered_set>

namespace ebb::runtime {
namespace {

void *askLibrary(size_t bytes, Allocator allocator) {
  std::align_val_t alignment{allocator.alignment};
  void *block = nullptr;
  if (allocator.family == Allocator::Malloc)
    block = allocator.alignment ? memalign(allocator.alignment, bytes) : std::malloc(bytes);
  else if (allocator.family == Allocator::New)
    block = allocator.alignment ? operator new(bytes, alignment, std::nothrow)
                                : operator new(bytes, std::nothrow);
  else
    block = allocator.alignment ? operator new[](bytes, alignment, std::nothrow)
                                : operator new[](bytes, std::nothrow);
  return block;
}

void toLibrary(void *block, Allocator allocator) {
  std::align_val_t alignment{allocator.alignment};
  if (allocator.family == Allocator::Malloc)
    std::free(block);
  // Not by `?:`, of whose arms clang 19 would call both.
  else if (allocator.family == Allocator::New && allocator.alignment)
    operator delete(block, alignment);
  else if (allocator.family == Allocator::New)
    operator delete(block);
  else if (allocator.alignment)
    operator delete[](block, alignment);
  else
    operator delete[](block);
}

/// The shared object that holds a function.
template <class Function> const void *homeOf(Function *function) {
  Dl_info found{};
  dladdr(reinterpret_cast<const void *>(function), &found);
  return found.dli_fbase;
}

/// Asks for a size that leaves no room for a header. The GNU library would crash on a block that is
/// not its own, so its size field, which is the word before a block, is read here.
bool probeSizes(Allocator allocator) {
  bool isGnu = homeOf(malloc_usable_size) == homeOf(gnu_get_libc_version);
  auto sizeOf = [&](void *block) {
    const volatile size_t *field = static_cast<size_t *>(block) - 1;
    return isGnu ? (*field & -sizeof(size_t)) - sizeof(size_t) : malloc_usable_size(block);
  };
  constexpr size_t GnuSize = 1000, GnuSlack = 32, ModestAlignment = 64;
  allocator.alignment = allocator.alignment ? ModestAlignment : 0;
  void *reference = std::malloc(GnuSize);
  size_t bytes = isGnu ? GnuSize : malloc_usable_size(reference);
  std::free(reference);
  void *block = askLibrary(bytes, allocator);
  bool usable = !block || sizeOf(block) - bytes <= (isGnu ? GnuSlack : 0);
  toLibrary(block, allocator);
  return usable;
}

/// Whether the functions are those of the libraries that define their neighbours.
bool isUnreplaced(Allocator allocator) {
  using Plain = void *(size_t);
  using Aligned = void *(size_t, std::align_val_t);
  const void *standard = homeOf(std::get_new_handler);
  if (homeOf(std::malloc) != homeOf(malloc_usable_size) || homeOf(std::malloc) == homeOf(toLibrary))
    return false;
  return allocator.family == Allocator::Malloc ||
         (standard != homeOf(toLibrary) && homeOf<Plain>(operator new) == standard &&
          homeOf<Plain>(operator new[]) == standard && homeOf<Aligned>(operator new) == standard &&
          homeOf<Aligned>(operator new[]) == standard);
}

void requireUsableSizes(Allocator allocator) {
  if (!hasUsableSizes(allocator))
    fail("the program's %s is replaced by code that ebb has not compiled, or wrapped by the "
         "linker, and does not return blocks that malloc_usable_size knows. %s",
         allocator.family == Allocator::Malloc ? "malloc" : "operator new",
         allocator.family == Allocator::Malloc
             ? "Hand out the library's blocks with no header before them."
             : "Replace it in a file that is compiled with ebb, or use the library's own.");
}

void *fromLibrary(size_t bytes, Allocator allocator) {
  requireUsableSizes(allocator);
  return allocateMirrored(
      bytes, [=] { return askLibrary(bytes, allocator); },
      [=](void *block) { toLibrary(block, allocator); });
}

/// Pooled blocks come in eight sizes for each power of two, so that growing arrays reuse them.
size_t classStep(size_t bytes) { return std::max<size_t>(8, std::bit_floor(bytes) / 8); }
size_t classBelow(size_t bytes) { return bytes & -classStep(bytes); }
size_t classAbove(size_t bytes) {
  constexpr size_t SmallestBlock = 24;
  return std::max({bytes, SmallestBlock, classBelow(bytes + classStep(bytes) - 1)});
}

Range extentOf(void *block) { return rangeOf(block, malloc_usable_size(block)); }

/// Blocks that the program has freed and the library has not got back yet.
class Pool {
public:
  Pool() = default;
  Pool(const Pool &) = delete;
  ~Pool() { release(); }

  void put(void *block, Allocator allocator) {
    bins[keyOf(classBelow(malloc_usable_size(block)), allocator)].emplace_back(block, allocator);
  }

  /// The library may have given a block a little more than was asked, so larger classes count too.
  void *take(size_t bytes, Allocator allocator) {
    size_t size = classAbove(bytes);
    size_t largest = size + std::max<size_t>(size / 4, 2 * allocator.alignment + 32);
    for (; size <= largest && size <= AddressLimit; size += classStep(size))
      if (auto bin = bins.find(keyOf(size, allocator)); bin != bins.end())
        if (void *block = takeAligned(bin->second, std::max<size_t>(allocator.alignment, 1)))
          return block;
    return nullptr;
  }

  void moveTo(Pool &other) {
    for (auto &[key, bin] : bins) {
      other.bins[key].insert(other.bins[key].end(), bin.begin(), bin.end());
      bin.clear();
    }
  }

  void release() {
    for (auto &[key, bin] : bins)
      for (auto [block, allocator] : bin)
        giveBack(block, allocator);
    bins.clear();
  }

private:
  using Bin = std::vector<std::pair<void *, Allocator>>;

  static size_t keyOf(size_t size, Allocator allocator) { return size + allocator.family; }

  static void *takeAligned(Bin &bin, size_t alignment) {
    auto found = std::find_if(bin.rbegin(), bin.rend(), [&](const auto &entry) {
      return reinterpret_cast<uintptr_t>(entry.first) % alignment == 0;
    });
    if (found == bin.rend())
      return nullptr;
    void *block = found->first;
    *found = bin.back();
    bin.pop_back();
    return block;
  }

  std::unordered_map<size_t, Bin> bins;
};

/// The pools of one request: one for each thread of a parallel region, and one for all.
class Heap : public Extension {
public:
  Heap() : identity(++lastIdentity) {}

  void *take(size_t bytes, Allocator allocator, State *state) {
    void *block = context().concurrent ? ownPool().take(bytes, allocator) : nullptr;
    if (!state)
      return block ? block : fromLibrary(classAbove(bytes), allocator);
    std::lock_guard lock(mutex);
    if (!block)
      block = shared.take(bytes, allocator);
    if (!block && (block = fromLibrary(classAbove(bytes), allocator))) {
      state->exempt(extentOf(block));
      exempt.insert(block);
    }
    if (exempt.contains(block)) {
      exemptInUse.insert(block);
      anyToAdopt = true;
    }
    return block;
  }

  void put(void *block, Allocator allocator, State *state) {
    if (context().concurrent)
      ownPool().put(block, allocator);
    if (!state)
      return;
    std::lock_guard lock(mutex);
    exemptInUse.erase(block);
    if (!context().concurrent)
      shared.put(block, allocator);
  }

  void endRegion(bool keep) {
    std::lock_guard lock(mutex);
    for (auto &[thread, pool] : pools)
      keep ? pool.moveTo(shared) : pool.release();
  }

  void adoptLiveBlocks(State &state) {
    if (!anyToAdopt)
      return;
    std::lock_guard lock(mutex);
    anyToAdopt = false;
    for (auto block = exemptInUse.begin(); block != exemptInUse.end();) {
      state.adopt(extentOf(*block));
      exempt.erase(*block);
      block = exemptInUse.erase(block);
    }
  }

private:
  Pool &ownPool() {
    static constinit thread_local std::pair<uint64_t, Pool *> last;
    if (last.first != identity) {
      std::lock_guard lock(mutex);
      last = {identity, &pools[std::this_thread::get_id()]};
    }
    return *last.second;
  }

  static inline std::atomic<uint64_t> lastIdentity;
  const uint64_t identity;
  std::mutex mutex;
  std::unordered_map<std::thread::id, Pool> pools;
  Pool shared;
  /// The blocks that have never been in use at a step's boundary, and those of them in use now.
  std::unordered_set<void *> exempt, exemptInUse;
  /// Spares most steps the lock.
  std::atomic<bool> anyToAdopt = false;
};

constinit bool clearsOnFree;

bool inReverseMode() { return sweep() == Sweep::Taping || sweep() == Sweep::Untaped; }

bool usesPools(const State *state) {
  return state ? sweep() != Sweep::Reverse : context().concurrent && inReverseMode();
}

void *allocateFromPools(size_t bytes, Allocator allocator, State *state) {
  if (void *block = Rehearsal::improvise(bytes, allocator.alignment))
    return block;
  struct {
    void *block;
    size_t bytes;
  } entry = {nullptr, bytes};
  if (!replaying())
    entry.block = request().extension<Heap>().take(bytes, allocator, state);
  logOrReplay(&entry, sizeof entry);
  if (entry.bytes != bytes)
    failToReplay("it allocates a block of another size");
  return Rehearsal::place(entry.block, bytes, allocator.alignment);
}

} // namespace

bool hasUsableSizes(Allocator allocator) {
  enum Answer : char { Unknown, No, Yes };
  static constinit std::atomic<Answer> answers[Allocator::NewArray + 1][2];
  // The program's operator delete may come back here.
  static constinit thread_local bool probing;
  std::atomic<Answer> &answer = answers[allocator.family][allocator.alignment != 0];
  if (answer.load(std::memory_order_relaxed) == Unknown && !std::exchange(probing, true)) {
    answer = isUnreplaced(allocator) || probeSizes(allocator) ? Yes : No;
    probing = false;
  }
  return answer.load(std::memory_order_relaxed) == Yes;
}

void *allocate(size_t bytes, Allocator allocator) {
  State *state = State::find();
  void *block =
      usesPools(state) ? allocateFromPools(bytes, allocator, state) : fromLibrary(bytes, allocator);
  if (!block || !carriesTangents())
    return block;
  // A snapshot may need the tangents of the block's last life.
  if (request().secondOrder() || context().undoLog)
    willWrite(block, malloc_usable_size(block));
  clearDerivatives(block, malloc_usable_size(block));
  return block;
}

void *allocateZeroed(size_t bytes) {
  // Fresh pages stay untouched.
  if (sweep() == Sweep::Taping && !carriesTangents() && !usesPools(State::find()))
    return allocateMirrored(bytes, [=] { return std::calloc(bytes, 1); }, std::free);
  void *block = allocate(bytes);
  if (!block)
    return nullptr;
  willWrite(block, bytes);
  return std::memset(block, 0, bytes);
}

void noteFreed(const void *memory, size_t bytes) {
  if (sweep() == Sweep::Taping)
    onReverse([=] { clearDerivatives(memory, bytes); });
}

void deallocate(void *block, Allocator allocator) {
  if (!block)
    return;
  requireUsableSizes(allocator);
  noteFreed(block, malloc_usable_size(block));
  State *state = State::find();
  if (clearsOnFree && !state && carriesTangents())
    clearDerivatives(block, malloc_usable_size(block));
  if (!usesPools(state))
    giveBack(block, allocator);
  else if (!replaying())
    request().extension<Heap>().put(block, allocator, state);
  else
    Rehearsal::vacate(block);
}

void clearTangentsOnFree() { clearsOnFree = true; }

void *reallocate(void *block, size_t bytes) {
  if (!block)
    return allocate(bytes);
  if (!bytes) {
    deallocate(block);
    return nullptr;
  }
  requireUsableSizes({});
  size_t room = malloc_usable_size(block);
  if (bytes <= room && bytes >= room / 2)
    return block;
  // An array that grows by one element at a time moves only once for each size class.
  void *moved = allocate(classAbove(bytes));
  if (!moved)
    return nullptr;
  size_t kept = std::min(bytes, room);
  willRead(block, kept);
  willWrite(moved, kept);
  std::memcpy(moved, block, kept);
  noteMoved(moved, block, kept);
  deallocate(block);
  return moved;
}

void giveBack(void *block, Allocator allocator) {
  if (!block || !hasUsableSizes(allocator) || !PinnedMemory::deferFree(block, allocator))
    toLibrary(block, allocator);
}

void releaseDeferredFrees() {
  if (State *state = State::find(); (state || inReverseMode()) && !replaying())
    request().extension<Heap>().endRegion(state != nullptr);
}

void adoptLiveBlocks() {
  if (State *state = State::find(); state && state->growing())
    request().extension<Heap>().adoptLiveBlocks(*state);
}

} // namespace ebb::runtime

void __ebb_enter_arena() {
  if (ebb::runtime::State::find())
    ebb::runtime::fail(
        "the program's operator new keeps its blocks in an arena or a list, which ebb's own "
        "allocations share, so a replay cannot restore it. Give that allocator to the program's "
        "classes and containers instead of replacing the global one, or remove the loop's marker.");
}
