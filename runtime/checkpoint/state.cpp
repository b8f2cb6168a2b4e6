#include "runtime/checkpoint/state.h"

#include "runtime/checkpoint/interface.h"
#include "runtime/checkpoint/stacks.h"
#include "runtime/heap.h"
#include "runtime/sweep.h"

#include <algorithm>
#include <cstring>

namespace ebb::runtime {
namespace {

/// The requests of the process that have reached a marked loop. The others ask no further.
std::atomic<int> statesBegun;

void append(std::vector<Range> &ranges, Range range) {
  if (!ranges.empty() && ranges.back().end == range.begin)
    ranges.back().end = range.end;
  else
    ranges.push_back(range);
}

/// Adds a range to a set, and first shows `onNew` each part that is neither in it nor on a stack.
template <class Function> void insertNew(ByteSet &set, Range range, Function onNew) {
  constexpr intptr_t Page = 4096;
  if (std::optional<Range> stack = transientStackAt(range.begin))
    return set.insert({std::max(range.begin & -Page, stack->begin),
                       std::min((range.end + Page) & -Page, stack->end)});
  for (Range gap; (gap = set.firstGap(range)).size() > 0; range.begin = gap.end) {
    onNew(gap);
    set.insert(gap);
  }
}

const char *scatter(const char *copy, const std::vector<Range> &ranges) {
  for (Range range : ranges) {
    std::memcpy(startOf(range), copy, range.size());
    copy += range.size();
  }
  return copy;
}

} // namespace

std::vector<Range> WriteSet::ranges() const {
  std::vector<Range> sorted = unsorted;
  std::ranges::sort(sorted, {}, &Range::begin);
  return coalesce(sorted, 0);
}

State::~State() { statesBegun -= begun; }

State *State::find() {
  if (!statesBegun.load(std::memory_order_relaxed) || !context().request)
    return nullptr;
  State &state = request().extension<State>();
  return state.begun ? &state : nullptr;
}

State &State::begin() {
  State &state = request().extension<State>();
  if (!state.begun) {
    state.members.emplace();
    state.tracking = true;
    state.begun = true;
    ++statesBegun;
  }
  return state;
}

void State::willWrite(Range range) {
  const ByteSet *set = known();
  if (!set || set->contains(range))
    return;
  std::lock_guard lock(mutex);
  if (tracking)
    insertNew(*members, range, [&](Range fresh) { keepFirstValues(fresh); });
  if (watcher)
    insertNew(watcher->bytes, range, [&](Range fresh) { append(watcher->unsorted, fresh); });
}

void State::willWritePieces(Range lowest, intptr_t stride, intptr_t count) {
  // Narrow gaps lie within the same array, and copying them is faster than leaving them out.
  constexpr intptr_t NarrowGap = 128;
  if (stride <= lowest.size() + (watcher ? 0 : NarrowGap))
    return willWrite({lowest.begin, lowest.end + (count - 1) * stride});
  for (intptr_t i = 0; i < count; ++i)
    willWrite(lowest.shifted(i * stride));
}

void State::exempt(Range block) {
  std::lock_guard lock(mutex);
  members->insert(block);
}

void State::adopt(Range block) {
  std::lock_guard lock(mutex);
  keepFirstValues(block);
}

void State::keepFirstValues(Range range) {
  append(freshRanges, range);
  freshValues.insert(freshValues.end(), startOf(range), startOf(range) + range.size());
}

/// Sorts the fresh ranges, so that scattered writes to an array end as one range.
void State::closeLayer() {
  std::vector<std::pair<Range, const char *>> pieces;
  const char *values = freshValues.data();
  for (Range range : freshRanges)
    pieces.emplace_back(range, std::exchange(values, values + range.size()));
  std::ranges::sort(pieces, {}, [](const auto &piece) { return piece.first.begin; });
  Layer layer{{}, std::make_unique_for_overwrite<char[]>(freshValues.size()), size()};
  char *sorted = layer.firstValues.get();
  for (auto [range, first] : pieces) {
    append(layer.ranges, range);
    sorted = std::copy_n(first, range.size(), sorted);
  }
  layers.push_back(std::move(layer));
  freshRanges = {};
  std::vector<char>().swap(freshValues);
}

size_t State::reach() {
  if (!tracking)
    return dirty;
  if (!freshRanges.empty())
    closeLayer();
  return dirty = layers.size();
}

void State::save(size_t count, char *copy) const {
  for (const Layer &layer : std::span(layers).first(count))
    for (Range range : layer.ranges)
      copy = std::copy_n(startOf(range), range.size(), copy);
}

void State::restore(size_t count, const char *copy) {
  if (!finalValues) {
    finalValues = std::make_unique_for_overwrite<char[]>(size());
    save(layers.size(), finalValues.get());
  }
  for (size_t i = count; i < dirty; ++i)
    scatter(layers[i].firstValues.get(), layers[i].ranges);
  for (const Layer &layer : std::span(layers).first(count))
    copy = scatter(copy, layer.ranges);
  dirty = count;
}

void State::forwardDone() {
  if (!tracking)
    return;
  adoptLiveBlocks();
  reach();
  tracking = false;
}

void State::reverseDone() {
  if (!finalValues)
    return;
  restore(layers.size(), finalValues.get());
  finalValues.reset();
}

} // namespace ebb::runtime

using namespace ebb::runtime;

void __ebb_will_write_pieces(const void *lowest, size_t width, size_t stride, size_t count) {
  if (State *state = State::find(); state && state->known() && width && count)
    state->willWritePieces(rangeOf(lowest, width), stride, count);
}

ebb::abi::ByteTable __ebb_announced_bytes() {
  State *state = State::find();
  return state && state->known() ? state->known()->table() : nullptr;
}
