// What the inspectors of loop nests found before. See core/normalize/Memo.h.
#include "runtime/hash.h"
#include "runtime/per_thread.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <cstring>

namespace ebb::runtime {
namespace {

using abi::MemoShape;

struct Memo {
  /// The copies of the indices last as long as this tape.
  uint64_t tape = 0;
  const MemoShape *nest = nullptr;
  std::vector<intptr_t> words;
};

Memo &slotFor(const MemoShape *nest, const intptr_t *inputs) {
  constexpr int Bits = 10;
  uint64_t hash = stir(0, reinterpret_cast<uintptr_t>(nest));
  for (intptr_t input : std::span(inputs, nest->inputs))
    hash = stir(hash, input);
  return perThread<std::array<Memo, 1 << Bits>>()[hash >> (64 - Bits)];
}

std::span<const abi::KeptHull> copiesIn(const MemoShape &nest, const intptr_t *words) {
  return {reinterpret_cast<const abi::KeptHull *>(words + nest.inputs + nest.results), nest.copies};
}

bool isEmpty(const abi::KeptHull &copy) { return copy.begin >= copy.end; }

bool isUnchanged(const abi::KeptHull &copy) {
  const char *original = reinterpret_cast<const char *>(copy.begin);
  return isEmpty(copy) ||
         std::memcmp(original, original + copy.distance, copy.end - copy.begin) == 0;
}

} // namespace
} // namespace ebb::runtime

using namespace ebb::runtime;

int __ebb_recall(const MemoShape *nest, intptr_t *words) {
  const Memo &memo = slotFor(nest, words);
  bool known = memo.nest == nest && context().tape && memo.tape == context().tape->identity() &&
               std::equal(words, words + nest->inputs, memo.words.begin()) &&
               std::ranges::all_of(copiesIn(*nest, memo.words.data()), isUnchanged);
  if (known)
    std::ranges::copy(memo.words, words);
  else
    std::fill(words + nest->inputs, words + nest->words(), 0);
  return known;
}

void __ebb_remember(const MemoShape *nest, const intptr_t *words) {
  // Fewer indices are inspected as quickly as they are recalled.
  constexpr intptr_t FewestBytes = 256;
  intptr_t bytes = 0;
  for (const ebb::abi::KeptHull &copy : copiesIn(*nest, words)) {
    if (isEmpty(copy))
      continue;
    if (copy.distance == 0)
      return;
    bytes += copy.end - copy.begin;
  }
  if (bytes < FewestBytes)
    return;
  Memo &memo = slotFor(nest, words);
  memo.tape = context().tape->identity();
  memo.nest = nest;
  memo.words.assign(words, words + nest->words());
}
