#include "runtime/replay/byte_set.h"

#include "runtime/shadow/mirror.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <sys/mman.h>

namespace ebb::runtime {
namespace {

constexpr intptr_t LeafSpan = intptr_t{1} << abi::LeafBits, WordBits = 64;
constexpr size_t TableBytes = (AddressLimit / LeafSpan + 1) * sizeof(void *);
constexpr size_t LeafBytes = LeafSpan / 8 + sizeof(uint64_t);

void *mapZeros(size_t bytes) {
  void *memory = mapTable(bytes);
  if (!memory)
    fail("no room to record which memory a marked loop writes. Raise `ulimit -v`.");
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

template <class T> T acquire(T &shared) {
  return std::atomic_ref(shared).load(std::memory_order_acquire);
}

intptr_t nextMultiple(intptr_t address, intptr_t unit) { return (address | (unit - 1)) + 1; }
size_t wordIndex(intptr_t address) { return (address & (LeafSpan - 1)) / WordBits; }

} // namespace

ByteSet::ByteSet() : leaves(static_cast<Word **>(mapZeros(TableBytes))) {}

ByteSet::~ByteSet() {
  for (Word *leaf : made)
    unmapTable(leaf, LeafBytes);
  unmapTable(static_cast<void *>(leaves), TableBytes);
}

intptr_t ByteSet::find(Range range, bool member) const {
  const Word flip = member ? 0 : ~Word{0};
  for (intptr_t at = range.begin; at < range.end; at = nextMultiple(at, LeafSpan)) {
    Word *leaf = acquire(leaves[at >> abi::LeafBits]);
    if (!leaf && member)
      continue;
    if (!leaf)
      return at;
    size_t first = wordIndex(at);
    size_t last = wordIndex(std::min(range.end, nextMultiple(at, LeafSpan)) - 1);
    Word hits = (acquire(leaf[first]) ^ flip) & ~Word{0} << (at & (WordBits - 1));
    while (!hits && first < last)
      hits = acquire(leaf[++first]) ^ flip;
    if (hits)
      return std::min<intptr_t>(range.end,
                                (at & -LeafSpan) + first * WordBits + std::countr_zero(hits));
  }
  return range.end;
}

Range ByteSet::firstGap(Range range) const {
  range.begin = find(range, false);
  return {range.begin, find(range, true)};
}

ByteSet::Word *ByteSet::makeLeaf(intptr_t address) {
  Word *&leaf = leaves[address >> abi::LeafBits];
  if (!leaf)
    std::atomic_ref(leaf).store(made.emplace_back(static_cast<Word *>(mapZeros(LeafBytes))),
                                std::memory_order_release);
  return leaf;
}

void ByteSet::assign(Range range, bool member) {
  for (intptr_t at = range.begin; at < range.end; at = nextMultiple(at, WordBits)) {
    intptr_t count = std::min(range.end, nextMultiple(at, WordBits)) - at;
    Word bits = ~Word{0} >> (WordBits - count) << (at & (WordBits - 1));
    Word &word = makeLeaf(at)[wordIndex(at)];
    std::atomic_ref(word).store(member ? word | bits : word & ~bits, std::memory_order_release);
  }
}

} // namespace ebb::runtime
