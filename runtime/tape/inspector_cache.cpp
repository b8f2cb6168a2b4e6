// The inspector cache: what the inspectors of versioned loops found before. See
// core/versioning/InspectorCache.h.
#include "runtime/support/hash.h"
#include "runtime/support/per_thread.h"
#include "runtime/tape/sweep.h"

#include <algorithm>
#include <cstring>

namespace ebb::runtime {
namespace {

using abi::InspectorCacheLayout;

struct CacheEntry {
  uint64_t lifetime = 0;
  const InspectorCacheLayout *layout = nullptr;
  std::vector<intptr_t> words;
};

/// Tells a request from all others, and from all tapes.
struct RequestIdentity : Extension {
  uint64_t serial = Tape().identity();
};

/// Copies of indices last as long as their tape. Constant indices last through the request, and so
/// through all steps of a checkpointed loop.
uint64_t lifetimeOf(const InspectorCacheLayout &layout) {
  if (!layout.copies)
    return request().extension<RequestIdentity>().serial;
  return context().tape ? context().tape->identity() : 0;
}

CacheEntry &slotFor(const InspectorCacheLayout *layout, const intptr_t *inputs) {
  constexpr int Bits = 10;
  uint64_t hash = stir(0, reinterpret_cast<uintptr_t>(layout));
  for (intptr_t input : std::span(inputs, layout->inputs))
    hash = stir(hash, input);
  return perThread<std::array<CacheEntry, 1 << Bits>>()[hash >> (64 - Bits)];
}

std::span<const abi::KeptRange> copiesIn(const InspectorCacheLayout &layout,
                                         const intptr_t *words) {
  return {reinterpret_cast<const abi::KeptRange *>(words + layout.inputs + layout.results),
          layout.copies};
}

bool isEmpty(const abi::KeptRange &copy) { return copy.begin >= copy.end; }

bool isUnchanged(const abi::KeptRange &copy) {
  const char *original = reinterpret_cast<const char *>(copy.begin);
  return isEmpty(copy) ||
         std::memcmp(original, original + copy.distance, copy.end - copy.begin) == 0;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

int __ebb_recall(const InspectorCacheLayout *layout, intptr_t *words) {
  const CacheEntry &entry = slotFor(layout, words);
  bool known = entry.layout == layout && entry.lifetime == lifetimeOf(*layout) &&
               std::equal(words, words + layout->inputs, entry.words.begin()) &&
               std::ranges::all_of(copiesIn(*layout, entry.words.data()), isUnchanged);
  if (known)
    std::ranges::copy(entry.words, words);
  else
    std::fill(words + layout->inputs, words + layout->words(), 0);
  return known;
}

void __ebb_remember(const InspectorCacheLayout *layout, const intptr_t *words) {
  // Fewer indices are inspected as quickly as they are recalled.
  constexpr intptr_t FewestBytes = 256;
  intptr_t bytes = 0;
  for (const ebb::abi::KeptRange &copy : copiesIn(*layout, words)) {
    if (isEmpty(copy))
      continue;
    if (copy.distance == 0)
      return;
    bytes += copy.end - copy.begin;
  }
  if (layout->copies && bytes < FewestBytes)
    return;
  CacheEntry &entry = slotFor(layout, words);
  entry.lifetime = lifetimeOf(*layout);
  entry.layout = layout;
  entry.words.assign(words, words + layout->words());
}
